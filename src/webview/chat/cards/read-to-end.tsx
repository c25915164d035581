import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { oneLine, startOf } from "../../../text/clip";
import { t, tCount } from "../../../text/l10n";
import { visible } from "../../../text/quote";

const LINE_PX = 18;
/** The box's padding, below its last line. */
const AT_END_PX = 7;
const START_LENGTH = 200;

interface Props {
  /** How the content begins. It stays in view while the rest scrolls. */
  start: string;
  /** Its end is in view. */
  onRead: () => void;
  children: ComponentChildren;
}

/** A box that may be too small for its content, and says how much is still below. */
export function ReadToEnd({ start, onRead, children }: Props): VNode {
  const box = useRef<HTMLDivElement>(null);
  const [linesBelow, setLinesBelow] = useState(0);
  const [isScrolled, setScrolled] = useState(false);
  function measure(): void {
    // A hidden page measures nothing.
    if (!box.current?.clientHeight) return;
    const { scrollHeight, scrollTop, clientHeight } = box.current;
    const lines = Math.max(Math.ceil((scrollHeight - scrollTop - clientHeight - AT_END_PX) / LINE_PX), 0);
    setLinesBelow(lines);
    setScrolled(scrollTop > AT_END_PX);
    if (lines === 0) onRead();
  }
  useLayoutEffect(() => {
    const sizes = new ResizeObserver(measure);
    if (box.current) sizes.observe(box.current);
    return () => sizes.disconnect();
  }, []);
  // The line that stays at the top hides what is under it, so the pages overlap.
  const pageDown = (): void =>
    box.current?.scrollBy(0, Math.max(box.current.clientHeight - 3 * LINE_PX, LINE_PX));
  return (
    <>
      <div class="subject">
        <div class="output" tabIndex={0} ref={box} onScroll={measure}>
          {children}
        </div>
        {(isScrolled || (linesBelow > 0 && /^\s*\n/.test(start))) && (
          <div class="subject-start clip mono" aria-hidden="true">
            {visible(startOf(oneLine(start), START_LENGTH))} …
          </div>
        )}
      </div>
      {(linesBelow > 0 || isScrolled) && (
        // The page ignores the second of two quick clicks, so the pointer acts on its press. `detail` is 0 for a key.
        <button class="link" onPointerDown={pageDown} onClick={({ detail }) => detail === 0 && pageDown()}>
          {linesBelow > 0
            ? tCount(linesBelow, "{0} more line below", "{0} more lines below")
            : t("That is all of it.")}
        </button>
      )}
    </>
  );
}
