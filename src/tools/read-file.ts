import { open } from "node:fs/promises";
import * as z from "zod";
import { plural } from "../text/plural";
import { quote } from "../text/quote";
import { decodeAs, encodeText, PLAIN_UTF8, type TextFormat } from "../workspace/encoding";
import { MAX_FILE_BYTES } from "../workspace/files";
import { loadText, notFound, statFile, type Target, targetOf, type TextFile } from "./file-access";
import { defineTool, ToolError } from "./tool";

const MAX_LINES = 2000;
const MAX_CHARACTERS = 40_000;

interface Page {
  text: string;
  /** Says what was left out, and how to go on. */
  footer?: string;
}

export const readFileTool = defineTool({
  name: "read_file",
  description: "Read a text file. A long one comes in pages, and the result says how to go on.",
  effect: "read",
  input: z.object({
    path: z.string().min(1),
    offset: z.int().min(0).optional().describe("First line, from 1"),
    limit: z.int().min(1).optional().describe("Number of lines"),
    byte_offset: z.int().min(0).optional().describe("Start at this byte instead, for huge files or lines"),
  }),

  async run({ path, offset, limit, byte_offset }, context) {
    const { workspace, report } = context;
    const target = targetOf(workspace, path);
    await context.permit({ effect: "read", path: target.path });
    const stats = await statFile(target);
    // No hash: the model now knows that the file is gone, so that is no longer news.
    if (!stats && context.seen(target.path))
      report.facts.seen = { path: target.path, hash: "", partial: true };
    if (!stats) throw await notFound(workspace, target);
    const file = stats.size > MAX_FILE_BYTES ? undefined : await loadText(workspace, target);
    if (!file && offset && offset > 1) {
      throw new ToolError(
        "unsupported",
        `${quote(target.path)} is too large to page by lines.`,
        "Use byte_offset.",
      );
    }
    const page =
      file && !byte_offset
        ? await pageOfLines(file, offset || 1, limit ?? MAX_LINES)
        : await pageOfBytes(target, stats.size, byte_offset ?? 0, file ?? PLAIN_UTF8);
    if (file) {
      const before = context.seen(target.path);
      const knewWhole = before?.hash === file.hash && !before.partial;
      report.facts.seen = { path: target.path, hash: file.hash, partial: !!page.footer && !knewWhole };
      if (file.encoding !== "utf-8") report.notes.push(`read as ${file.encoding}`);
    }
    if (workspace.editor?.unsaved().includes(target.file))
      report.notes.push("the editor has unsaved changes to it");
    const text = page.text.replaceAll("\r\n", "\n");
    return page.footer ? `${text.replace(/\n$/, "")}\n[${page.footer}]` : text || "[The file is empty.]";
  },
});

async function pageOfLines(file: TextFile, first: number, limit: number): Promise<Page> {
  const lines = file.text.split(/(?<=\n)/);
  if (first > lines.length) {
    throw new ToolError(
      "invalid_input",
      `The file has only ${plural(lines.length, "line")}.`,
      "Use a smaller offset.",
    );
  }
  const wanted = lines.slice(first - 1, first - 1 + Math.min(limit, MAX_LINES));
  let room = MAX_CHARACTERS;
  const overflow = wanted.findIndex((line) => (room -= line.length) < 0);
  if (overflow === 0) {
    const text = (wanted[0] ?? "").slice(0, MAX_CHARACTERS).replace(/[\ud800-\udbff]$/, "");
    const next = (await encodeText(lines.slice(0, first - 1).join("") + text, file))?.length;
    return { text, footer: `Line ${first} is cut. Go on with byte_offset ${next}.` };
  }
  const shown = overflow === -1 ? wanted : wanted.slice(0, overflow);
  const last = first + shown.length - 1;
  const more = last < lines.length ? ` Go on with offset ${last + 1}.` : "";
  const footer =
    shown.length < lines.length ? `Lines ${first}-${last} of ${lines.length}.${more}` : undefined;
  return { text: shown.join(""), footer };
}

async function pageOfBytes(
  { file }: Target,
  size: number,
  start: number,
  { encoding }: TextFormat,
): Promise<Page> {
  if (start >= size)
    throw new ToolError("invalid_input", `The file has only ${size} bytes.`, "Use a smaller byte_offset.");
  const handle = await open(file);
  const { buffer, bytesRead } = await handle
    .read(Buffer.alloc(MAX_CHARACTERS), { position: start })
    .finally(() => handle.close());
  const length = await wholeCharacters(buffer.subarray(0, bytesRead), encoding);
  const text = await decodeAs(buffer.subarray(0, length), encoding);
  if (text.includes("\0")) throw new ToolError("unsupported", `It is a binary file of ${size} bytes.`);
  const end = start + length;
  return {
    text,
    footer: `Bytes ${start}-${end} of ${size}.${end < size ? ` Go on with byte_offset ${end}.` : ""}`,
  };
}

/** The length of `bytes` less a last character that is cut in two. */
async function wholeCharacters(bytes: Buffer, encoding: TextFormat["encoding"]): Promise<number> {
  for (let length = bytes.length; length > Math.max(bytes.length - 4, 0); length--) {
    const part = bytes.subarray(0, length);
    const text = await decodeAs(part, encoding);
    if (text.isWellFormed() && (await encodeText(text, { encoding, bom: false }))?.equals(part))
      return length;
  }
  return bytes.length;
}
