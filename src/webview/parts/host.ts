import { useEffect } from "preact/hooks";

declare function acquireVsCodeApi(): {
  postMessage(message: unknown): void;
  getState(): unknown;
  setState(state: unknown): void;
};

export const editor = acquireVsCodeApi();

/** Hands every message from the extension to `onMessage`, which must not change. */
export function useMessages<Message>(onMessage: (message: Message) => void): void {
  useEffect(() => {
    const listener = ({ data }: MessageEvent<Message>): void => onMessage(data);
    window.addEventListener("message", listener);
    return () => window.removeEventListener("message", listener);
  }, [onMessage]);
}

/** For a page as a whole: it also tells the extension that the page is listening. */
export function useHostMessages<Message>(onMessage: (message: Message) => void): void {
  useMessages(onMessage);
  useEffect(() => editor.postMessage({ type: "ready" }), []);
}
