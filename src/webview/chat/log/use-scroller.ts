import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type RowWindow, rowWindow, type Viewport } from "./row-window";

/** What a row is taken to measure until it has been drawn. */
const GUESS_PX = 40;
/** Zooming leaves the end a fraction of a pixel out of reach. */
const AT_END_PX = 2;
const NEAR_END_PX = 30;
/** The view is at rest once it has made no jump for this long. */
const REST_MS = 120;

export interface Scroller extends RowWindow {
  /** For the element that scrolls. It has one child, and each row in that has a `data-position`. */
  ref: { current: HTMLDivElement | null };
  follows: boolean;
  follow: () => void;
  /** Scrolls to a row at the next drawing, by which it must be among the kept ones. */
  reveal: (position: number) => void;
}

export const rowAt = (log: Element | null, position?: number): HTMLElement | null | undefined =>
  log?.querySelector<HTMLElement>(`[data-position="${position}"]`);

/** `position` if any of its row is in view, and otherwise that of the first row that is. */
export function positionInView(log: Element | null, position: number): number {
  if (!log) return position;
  const view = log.getBoundingClientRect();
  const inView = [...log.querySelectorAll<HTMLElement>("[data-position]")].flatMap((row) => {
    const { top, bottom } = row.getBoundingClientRect();
    return bottom > view.top && top < view.bottom ? [Number(row.dataset.position)] : [];
  });
  return inView.includes(position) ? position : (inView[0] ?? position);
}

/** Says which rows to draw, and keeps the end in view for as long as the user stays there. */
export function useScroller(count: number, kept: ReadonlySet<number>): Scroller {
  const ref = useRef<HTMLDivElement>(null);
  const [view] = useState<Viewport>({
    heights: [],
    top: 0,
    height: innerHeight,
    follows: true,
    isRacing: false,
  });
  const wanted = useRef<number | "end" | undefined>(undefined);
  const [, setDrawings] = useState(0);
  const redraw = (): void => setDrawings((drawings) => drawings + 1);
  while (view.heights.length < count) view.heights.push(GUESS_PX);
  const shown = rowWindow(view, kept);
  const { follows } = view;

  const settle = useRef(redraw);
  settle.current = () => {
    // A hidden page measures nothing.
    if (!ref.current?.clientHeight) return;
    track(ref.current, view, wanted.current);
    wanted.current = undefined;
    if (positionsIn(rowWindow(view, kept)) !== positionsIn(shown) || view.follows !== follows) redraw();
  };
  useLayoutEffect(() => settle.current());
  useLayoutEffect(() => {
    const log = ref.current;
    if (!log?.firstElementChild) return undefined;
    const sizes = new ResizeObserver(() => settle.current());
    sizes.observe(log);
    sizes.observe(log.firstElementChild);
    let resting: number | undefined;
    function rest(): void {
      [resting, view.isRacing] = [undefined, false];
      redraw();
    }
    const onScroll = (): void => {
      if (Math.abs(log.scrollTop - view.top) > view.height) {
        // One jump alone, as after a click on the scroll bar, is drawn at once.
        view.isRacing = resting !== undefined;
        clearTimeout(resting);
        resting = window.setTimeout(rest, REST_MS);
      }
      settle.current();
    };
    log.addEventListener("scroll", onScroll, { passive: true });
    return () => {
      sizes.disconnect();
      clearTimeout(resting);
    };
  }, []);

  function goTo(place: number | "end"): void {
    wanted.current = place;
    redraw();
  }
  return { ...shown, ref, follows, follow: () => goTo("end"), reveal: goTo };
}

function positionsIn({ drawn, sketched }: RowWindow): string {
  return [drawn, sketched].map((rows) => rows.map(({ position }) => position).join()).join(" ");
}

/** Brings `view` up to date with the page, and the page with `view`. */
function track(log: HTMLElement, view: Viewport, wanted?: number | "end"): void {
  for (const row of log.querySelectorAll<HTMLElement>("[data-position]"))
    view.heights[Number(row.dataset.position)] = row.getBoundingClientRect().height;
  if (typeof wanted === "number") rowAt(log, wanted)?.scrollIntoView({ block: "nearest" });

  // Distance alone does not say that the user has left: the end may have moved since they were there.
  const fromEnd = log.scrollHeight - log.scrollTop - log.clientHeight;
  if (wanted === "end" || fromEnd <= AT_END_PX) view.follows = true;
  else if (wanted !== undefined || log.scrollTop < view.top) view.follows = false;
  else if (log.scrollTop > view.top && fromEnd < NEAR_END_PX) view.follows = true;

  if (view.follows && fromEnd > AT_END_PX) {
    const room = wanted === "end" ? Infinity : roomAboveOpened(log);
    log.scrollTop += Math.min(fromEnd + 1, room);
    view.follows = room >= fromEnd;
  }
  // While it follows, only the user may move it up.
  log.style.overflowAnchor = view.follows ? "none" : "auto";
  view.top = log.scrollTop;
  view.height = log.clientHeight;
}

/** How far the log can scroll before the start of what the user has just opened is out of sight. */
function roomAboveOpened(log: HTMLElement): number {
  const opened = log.querySelector("details[open] > summary:focus, [data-position]:focus details[open]");
  const room = opened ? opened.getBoundingClientRect().top - log.getBoundingClientRect().top : -1;
  return room >= 0 ? room : Infinity;
}
