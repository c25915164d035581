import { render, type VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";

declare function acquireVsCodeApi(): { postMessage(message: unknown): void };

export const editor = acquireVsCodeApi();

/** Hands every message from the extension to the latest `onMessage`. */
export function useMessages<Message>(onMessage: (message: Message) => unknown): void {
  const latest = useRef(onMessage);
  latest.current = onMessage;
  useEffect(() => {
    const listener = ({ data }: MessageEvent<Message>): unknown => latest.current(data);
    window.addEventListener("message", listener);
    return () => window.removeEventListener("message", listener);
  }, []);
}

/** For a page as a whole: it also tells the extension that the page is listening. */
export function useHostMessages<Message>(onMessage: (message: Message) => void): void {
  useMessages(onMessage);
  useEffect(() => editor.postMessage({ type: "ready" }), []);
}

export function mount(page: VNode): void {
  // By the second click of a double click another button may be under the pointer: the next Approve, or Stop in
  // place of Send.
  function ignoreSecondClick(event: MouseEvent): void {
    if (event.detail > 1 && (event.target as Element).closest("button")) event.stopPropagation();
  }
  document.addEventListener("click", ignoreSecondClick, { capture: true });
  render(page, document.getElementById("root") ?? document.body);
}
