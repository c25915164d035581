import { useEffect, useState } from "preact/hooks";

const MAX_ROWS = 1000;

/** The position of the row that holds `node`. */
export function positionOf(node?: Node | null): number | undefined {
  const row = (node instanceof Element ? node : node?.parentElement)?.closest<HTMLElement>("[data-position]");
  return row ? Number(row.dataset.position) : undefined;
}

/** The rows that selected text runs through. They must stay drawn, or they would not be copied. */
export function useSelectedRows(): number[] {
  const [anchor, setAnchor] = useState<number>();
  const [focus, setFocus] = useState<number>();
  useEffect(() => {
    function onChange(): void {
      const selection = getSelection();
      const start = selection?.isCollapsed ? undefined : positionOf(selection?.anchorNode);
      setAnchor(start);
      // While it is dragged, its end passes over what is not a row.
      setFocus((last) =>
        start === undefined ? undefined : (positionOf(selection?.focusNode) ?? last ?? start),
      );
    }
    document.addEventListener("selectionchange", onChange);
    return () => document.removeEventListener("selectionchange", onChange);
  }, []);
  if (anchor === undefined || focus === undefined) return [];
  const length = Math.min(Math.abs(focus - anchor), MAX_ROWS);
  return [...Array.from({ length }, (_, nth) => anchor + nth * Math.sign(focus - anchor)), focus];
}
