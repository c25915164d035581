import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { post, useMessage } from "../host";
import { withAdded, withoutSent } from "./content";
import type { ComposerState } from "./protocol";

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

  function read(): void {
    if (!ref.current) return;
    const { value, selectionStart, selectionEnd } = ref.current;
    setContent({ text: value, caret: selectionStart === selectionEnd ? selectionEnd : -1 });
  }
  // The element holds the text, so that no redraw can disturb an input method in the middle of a word.
  function setText(next: string, at = next.length): void {
    if (!ref.current || ref.current.value === next) return;
    ref.current.value = next;
    ref.current.setSelectionRange(at, at);
    read();
  }
  const focus = (): void => ref.current?.focus();

  useMessage("composerState", setState);
  useMessage("addText", (added) => setText(withAdded(ref.current?.value ?? "", added.text)));
  useMessage("accepted", (sent) => setText(withoutSent(ref.current?.value ?? "", sent.text)));
  useMessage("focusBox", focus);
  useEffect(() => post({ type: "composerReady" }), []);
  useLayoutEffect(() => state && post({ type: "typed", text }), [text, !state]);
  useEffect(() => {
    // The editor focuses the page as a whole, where typing would go nowhere.
    const onFocus = (): unknown => document.hasFocus() && document.activeElement === document.body && focus();
    onFocus();
    window.addEventListener("focus", onFocus);
    return () => window.removeEventListener("focus", onFocus);
  }, []);

  return { ref, text, caret, state, setText, read, focus };
}
