import { highlight, inPieces } from "./highlight";

self.onmessage = ({ data }: MessageEvent<{ code: string; language: string }>): void =>
  self.postMessage(inPieces(highlight(data.code, data.language) ?? ""));
