import { type ComponentChildren, createContext, type VNode } from "preact";
import { useContext, useLayoutEffect, useState } from "preact/hooks";
import { post } from "../host";
import type { ToChat } from "../protocol";
import type { Row, RowDetails } from "../rows";

/** `opened` outlives the rows, which are drawn only while in view. It holds what the open ones show. */
export const RowPlace = createContext({ index: -1, opened: new Map<number, RowDetails | undefined>() });

interface Props {
  row: Row;
  class?: string;
  summary: ComponentChildren;
  /** Called only while it is open, at first without the details. */
  children: (details?: RowDetails) => ComponentChildren;
}

/** The part of a row that opens. What is in it stays in the extension until then. */
export function Fold({ row, class: className, summary, children }: Props): VNode {
  const { index, opened } = useContext(RowPlace);
  const [isOpen, setOpen] = useState(opened.has(index));
  const [details, setDetails] = useState(opened.get(index));
  useLayoutEffect(() => {
    if (!isOpen) return void opened.delete(index);
    function onMessage({ data }: MessageEvent<ToChat>): void {
      if (data.type !== "rowDetails" || data.index !== index) return;
      opened.set(index, data.details);
      setDetails(data.details);
    }
    opened.set(index, details);
    window.addEventListener("message", onMessage);
    post({ type: "openRow", index });
    return () => window.removeEventListener("message", onMessage);
  }, [isOpen, row]);
  return (
    <details class={className} open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{summary}</summary>
      {isOpen && children(details)}
    </details>
  );
}
