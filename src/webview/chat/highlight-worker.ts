import { highlight } from "./highlight";

self.onmessage = ({ data }: MessageEvent<{ code: string; language: string }>): void =>
  self.postMessage(highlight(data.code, data.language) ?? "");
