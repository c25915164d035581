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
  /** It moves by whole screens, as when the scroll bar is dragged. */
  isRacing: boolean;
}

export interface RowWindow {
  /** In order, each with the height of the rows left out before it. */
  drawn: { position: number; gap: number }[];
  gapAfter: number;
  /** Rows that are in view for too short a time to be worth drawing. They count among those left out. */
  sketched: { position: number; top: number; height: number }[];
}

/** Which rows to draw: those in or near the viewport, and the `kept` ones wherever they are. */
export function rowWindow(view: Viewport, kept: ReadonlySet<number>): RowWindow {
  const { heights } = view;
  let lowest = -view.height;
  for (const height of heights) lowest += height;
  const top = view.follows ? lowest : Math.min(view.top, lowest);
  const [from, to] = [top - MARGIN_PX, top + view.height + MARGIN_PX];

  const drawn: RowWindow["drawn"] = [];
  const sketched: RowWindow["sketched"] = [];
  const isSketch = view.isRacing && !view.follows;
  let gap = 0;
  for (let position = 0, y = 0; position < heights.length; position++) {
    const height = heights[position] ?? 0;
    const isNear = y < to && y + height > from;
    if (heights.length <= DRAWN_WHOLE || (isNear && !isSketch) || kept.has(position)) {
      drawn.push({ position, gap });
      gap = 0;
    } else {
      if (isNear) sketched.push({ position, top: y, height });
      gap += height;
    }
    y += height;
  }
  return { drawn, gapAfter: gap, sketched };
}
