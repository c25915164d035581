import { open } from "node:fs/promises";
import { decodeText, utf16Of } from "./encoding";

const CHUNK_BYTES = 1024 * 1024;

export async function readRange(file: string, start: number, length: number): Promise<Buffer> {
  const handle = await open(file);
  const { buffer, bytesRead } = await handle
    .read(Buffer.alloc(length), { position: start })
    .finally(() => handle.close());
  return buffer.subarray(0, bytesRead);
}

/** Goes by the start of a file that is too large to load. Returns nothing for a binary file. */
export async function encodingOf(file: string): Promise<string | undefined> {
  const head = await readRange(file, 0, 64 * 1024);
  const part = await decodeText(head, utf16Of(head), "part");
  return part?.text.includes("\0") ? undefined : part?.encoding;
}

/** The byte at which the line starts, or how many lines the file has if they are fewer. */
export async function findLine(
  file: string,
  encoding: string,
  line: number,
  signal: AbortSignal,
): Promise<{ start: number } | { lines: number }> {
  const buffer = Buffer.alloc(CHUNK_BYTES);
  const width = encoding.startsWith("utf-16") ? 2 : 1;
  const units = width === 2 ? new Uint16Array(buffer.buffer) : buffer;
  const newline = encoding === "utf-16be" ? 0x0a00 : 0x0a;
  let [reached, start, position] = [1, 0, 0];
  const handle = await open(file);
  try {
    for (;;) {
      signal.throwIfAborted();
      const { bytesRead } = await handle.read(buffer, { position });
      if (bytesRead === 0) return { lines: start < position ? reached : reached - 1 };
      const chunk = units.subarray(0, Math.floor(bytesRead / width));
      for (let at = -1; reached < line && (at = chunk.indexOf(newline, at + 1)) !== -1; reached++)
        start = position + (at + 1) * width;
      position += bytesRead;
      if (reached === line && start < position) return { start };
    }
  } finally {
    await handle.close();
  }
}

/** The text of a file of any size, a piece at a time. */
export async function* textPieces(file: string): AsyncGenerator<string> {
  const encoding = await encodingOf(file);
  for (let position = 0; encoding;) {
    const bytes = await readRange(file, position, CHUNK_BYTES);
    const part = await decodeText(bytes, encoding, bytes.length < CHUNK_BYTES ? "last part" : "part");
    if (!part?.length) return;
    yield part.text;
    position += part.length;
  }
}
