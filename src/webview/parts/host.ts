import { useEffect } from "preact/hooks";

declare function acquireVsCodeApi(): {
  postMessage(message: unknown): void;
  getState(): unknown;
  setState(state: unknown): void;
};

export const editor = acquireVsCodeApi();

/** Listens to the extension, and tells it that the page is ready to. `onMessage` must not change. */
export function useHostMessages<Message>(onMessage: (message: Message) => void): void {
  useEffect(() => {
    const listener = ({ data }: MessageEvent<Message>): void => onMessage(data);
    window.addEventListener("message", listener);
    editor.postMessage({ type: "ready" });
    return () => window.removeEventListener("message", listener);
  }, [onMessage]);
}
