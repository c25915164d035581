import * as z from "zod";
import { shortHash } from "../text/hash";
import { quote } from "../text/quote";
import { defuseTags } from "../text/tags";
import type { Keys } from "../transcript/secrets";
import { type Content, loadContent } from "../workspace/content";
import { PLAIN_UTF8 } from "../workspace/encoding";
import { MAX_FILE_BYTES } from "../workspace/files";
import { inspectImage } from "../workspace/image";
import { encodingOf, readRange } from "../workspace/large-file";
import { binaryFile, notFound, statFile, type Target, targetOf, textOf } from "./file-access";
import { viewOf } from "./notebook/cells";
import { type Page, pageOfBytes, pageOfLines, type Source } from "./pages";
import { readImage } from "./read-image";
import { defineTool, type ToolContext } from "./tool";

/** A page up to this length costs less than the turn that a pointer to it might. */
const SHORT_PAGE = 600;
const STILL_IN_VIEW = "[Unchanged, and still in your view above. Read it again only if it leaves your view.]";

export const readFileTool = defineTool({
  name: "read_file",
  description:
    "Read a text file, with numbered lines, or an image. A long file comes in pages, and the result says how to go on.",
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
    const size = statFile(target)?.size ?? 0;
    const content = size > MAX_FILE_BYTES ? undefined : await loadContent(workspace, target.file);
    if (!content && size <= MAX_FILE_BYTES) {
      // No hash: the model now knows that the file is gone, so that is no longer news.
      if (context.seen(target.path)) report.facts.seen = { path: target.path, hash: "", partial: true };
      throw await notFound(workspace, target);
    }
    const image = content && inspectImage(content.bytes);
    // A text may begin with "GIF89a" too.
    if (image && (image.size || content.bytes.includes(0))) {
      const text = readImage(quote(target.path), content.bytes, image, context);
      report.facts.seen = { path: target.path, hash: shortHash(content.bytes), partial: true };
      return text;
    }

    const source = await sourceOf(target, size, content, context.keys);
    const page = await (byte_offset
      ? pageOfBytes(source, byte_offset, context)
      : pageOfLines(source, offset || 1, limit, context, true));
    let text = page.text.replaceAll("\r\n", "\n");
    if (source.whole) {
      const { hash } = source.whole;
      const before = context.seen(target.path);
      const knewWhole = before?.hash === hash && !before.partial;
      report.facts.seen = { path: target.path, hash, partial: !!page.footer && !knewWhole };
      // A whole write needs the file in one piece, so pages that add up to it do not stand in for that.
      const mayPoint = text.length > SHORT_PAGE && before?.hash === hash && (knewWhole || !!page.footer);
      if (mayPoint && isInView({ ...page, text }, before, !byte_offset, context)) text = STILL_IN_VIEW;
    }
    if (source.mark)
      report.notes.push(`notebook as cells, to edit as shown; a line "${source.mark} cell code" adds one`);
    if (source.encoding !== "utf-8") report.notes.push(`read as ${source.encoding}`);
    if (workspace.editor?.unsaved().includes(target.file))
      report.notes.push(`${content?.document ? "with" : "without"} the editor's unsaved changes`);
    return page.footer ? `${text.replace(/\n$/, "")}\n[${page.footer}]` : text || "[The file is empty.]";
  },
});

/** Goes by what was really sent, since a result may have been cut, or read in another encoding. */
function isInView(
  page: Page,
  { path, hash }: { path: string; hash: string },
  isNumbered: boolean,
  context: ToolContext,
): boolean {
  const results = context
    .inView()
    .flatMap(({ results }) => results.filter(({ facts }) => facts.seen?.path === path));
  // A copy from before a change would be mistaken for the later one, even if the change was taken back.
  const lastOther = results.findLastIndex(({ facts }) => facts.seen?.hash !== hash);
  const texts = results.slice(lastOther + 1).map(({ text }) => text);
  const wanted = defuseTags(page.text).replace(/\n$/, "");
  // Without numbers, only the footer tells a page from another with the same text.
  if (!isNumbered) return texts.some((text) => text.endsWith(`${wanted}\n[${page.footer}]`));
  const sent = new Set(texts.flatMap((text) => text.split("\n")));
  return wanted.split("\n").every((line) => sent.has(line));
}

/** `content` is missing for a file that is too large to load. */
export function sourceOf(
  target: Target,
  size: number,
  content: Content | undefined,
  keys: Keys,
): Promise<Source> {
  return content ? loaded(target, content, keys) : large(target, size);
}

async function loaded(target: Target, content: Content, keys: Keys): Promise<Source> {
  const file = await textOf(target, content);
  const view = viewOf(target.file, file.text, keys);
  // Lines and bytes are then those of the cells, and the hash is still the file's.
  const whole = view ? { ...file, ...PLAIN_UTF8, text: view.text } : file;
  const bytes = view ? Buffer.from(view.text) : content.bytes;
  const read: Source["read"] = (start, length) => Promise.resolve(bytes.subarray(start, start + length));
  return { target, size: bytes.length, encoding: whole.encoding, read, whole, mark: view?.mark };
}

async function large(target: Target, size: number): Promise<Source> {
  const encoding = await encodingOf(target.file);
  if (!encoding) throw binaryFile(target, size);
  return { target, size, encoding, read: (start, length) => readRange(target.file, start, length) };
}
