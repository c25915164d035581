import type { RefObject } from "preact";
import { useCallback, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useMessages } from "../../parts/host";
import { tell } from "../composer-post";
import { withAdded, withoutSent } from "./content";
import type { ComposerState, ToComposer } from "./protocol";

export interface Box {
  ref: RefObject<HTMLTextAreaElement | null>;
  text: string;
  /** -1 while a range is selected. */
  caret: number;
  /** Missing until the stored draft has arrived. */
  state?: ComposerState;
  setText: (text: string, caret?: number) => void;
  /** Takes the text and the caret from the element. */
  read: () => void;
  focus: () => void;
}

/** The text box, kept in step with the draft that the extension stores. */
export function useBox(): Box {
  const ref = useRef<HTMLTextAreaElement>(null);
  const [{ text, caret }, setContent] = useState({ text: "", caret: 0 });
  const [state, setState] = useState<ComposerState>();

  const read = useCallback(() => {
    if (!ref.current) return;
    const { value, selectionStart, selectionEnd } = ref.current;
    setContent({ text: value, caret: selectionStart === selectionEnd ? selectionEnd : -1 });
  }, []);
  // The element holds the text, so that no redraw can disturb an input method in the middle of a word.
  const setText = useCallback((next: string, at = next.length) => {
    if (!ref.current || ref.current.value === next) return;
    ref.current.value = next;
    ref.current.setSelectionRange(at, at);
    read();
  }, []);
  const focus = useCallback(() => ref.current?.focus(), []);

  useMessages(
    useCallback((message: ToComposer) => {
      const typed = ref.current?.value ?? "";
      if (message.type === "composerState") setState(message);
      if (message.type === "addText") setText(withAdded(typed, message.text));
      if (message.type === "accepted") setText(withoutSent(typed, message.text));
      if (message.type === "focusBox") focus();
    }, []),
  );
  useEffect(() => tell({ type: "composerReady" }), []);
  useLayoutEffect(() => state && tell({ type: "typed", text }), [text, !state]);
  useEffect(() => {
    // The editor focuses the page as a whole, where typing would go nowhere.
    const onFocus = (): unknown => document.hasFocus() && document.activeElement === document.body && focus();
    onFocus();
    window.addEventListener("focus", onFocus);
    return () => window.removeEventListener("focus", onFocus);
  }, []);

  return { ref, text, caret, state, setText, read, focus };
}
