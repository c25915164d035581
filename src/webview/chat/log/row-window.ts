const MARGIN_PX = 300;
/** A chat this short is drawn whole, so that Select All and a screen reader's own keys cover all of it. */
const DRAWN_WHOLE = 100;

export interface Viewport {
  /** Of every row, by position. */
  heights: number[];
  top: number;
  height: number;
  /** It is at the end, wherever that now is. */
  follows: boolean;
}

export interface RowWindow {
  /** In order, each with the height of the rows left out before it. */
  drawn: { position: number; gap: number }[];
  gapAfter: number;
}

/** Which rows to draw: those in or near the viewport, and the `kept` ones wherever they are. */
export function rowWindow(view: Viewport, kept: ReadonlySet<number>): RowWindow {
  const { heights } = view;
  let lowest = -view.height;
  for (const height of heights) lowest += height;
  const top = view.follows ? lowest : Math.min(view.top, lowest);
  const [from, to] = [top - MARGIN_PX, top + view.height + MARGIN_PX];

  const drawn: RowWindow["drawn"] = [];
  let gap = 0;
  for (let position = 0, y = 0; position < heights.length; position++) {
    const height = heights[position] ?? 0;
    if (heights.length <= DRAWN_WHOLE || (y < to && y + height > from) || kept.has(position)) {
      drawn.push({ position, gap });
      gap = 0;
    } else gap += height;
    y += height;
  }
  return { drawn, gapAfter: gap };
}
