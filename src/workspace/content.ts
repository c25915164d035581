import { readFileSync, statSync } from "node:fs";
import { access, constants, readFile } from "node:fs/promises";
import { decodeText, encodeText, type TextFormat } from "./encoding";
import { unlessMissing, writeAtomically, writeInPlace } from "./files";
import type { OpenDocument, Workspace } from "./workspace";

/** Up to this size, the four trips of a read through the thread pool cost more than the work. */
const SMALL_BYTES = 256 * 1024;

/** A file as the user sees it. */
export interface Content {
  bytes: Buffer;
  /** Only if its text stands for these bytes. */
  document?: OpenDocument;
  /** Why the file's unsaved changes rule out a write. */
  obstacle?: string;
}

/** Nothing was written, since that would have cost someone's work. */
export class WriteConflict extends Error {
  constructor(
    message: string,
    /** Saving or discarding the unsaved changes would clear it. */
    readonly needsSaving = false,
  ) {
    super(message);
  }
}

/** Returns nothing if there is no such file, on disk or unsaved. */
export async function loadContent({ editor }: Workspace, file: string): Promise<Content | undefined> {
  const disk = await readBytes(file).catch(unlessMissing);
  const document = editor?.document(file);
  const typed = document && (await encodeText(document.text, document.format));
  if (!document?.isDirty) {
    if (!disk) return undefined;
    if (editor?.unsaved().includes(file)) return { bytes: disk, obstacle: "it is not open as text" };
    const isMirrored = document && typed?.equals(disk) && (await textIn(disk, document.format)) !== undefined;
    return { bytes: disk, document: isMirrored ? document : undefined };
  }
  const { encoding } = document.format;
  const saved = disk && (await textIn(disk, document.format));
  if (!typed || (disk && saved === undefined)) {
    const cause = typed ? "which is not its encoding" : "which cannot hold all of its text";
    return { bytes: disk ?? Buffer.alloc(0), obstacle: `it is open as ${encoding}, ${cause}` };
  }
  const obstacle =
    saved && hasMixedLineEnds(saved)
      ? "saving would change its mixed line ends"
      : saved !== undefined && document.isBehind(saved)
        ? "it has changed on disk too"
        : undefined;
  return { bytes: typed, document, obstacle };
}

/** The file's bytes as the user sees them: with their unsaved typing, if any. Nothing if there is no such file. */
export async function readContent(workspace: Workspace, file: string): Promise<Buffer | undefined> {
  return (await loadContent(workspace, file))?.bytes;
}

/**
 * Creates the file or replaces all of it, unsaved typing included, and saves it. Throws if it could not, or if
 * the content is not `expected`, which is missing for a new file.
 */
export async function replaceContent(
  workspace: Workspace,
  file: string,
  bytes: Buffer,
  expected: Buffer | undefined,
  signal?: AbortSignal,
): Promise<void> {
  const old = await loadContent(workspace, file);
  if (!isSame(old?.bytes, expected)) throw new WriteConflict("It changed while the write waited.");
  const text = await requireWritable(old, bytes);
  const document = old?.document;
  if (text !== undefined && (document?.isDirty || document?.isInFront)) {
    // The editor would take the edit, and only then find that it cannot save it.
    await access(file, constants.W_OK).catch(unlessMissing);
    const saved = await readBytes(file).catch(unlessMissing);
    return document.replace(text, signal).catch(async (error: unknown) => {
      // The editor empties a file before it saves it, so on a full disk only the start of the new text is left.
      const left = await readBytes(file).catch(unlessMissing);
      const isCutShort = left && left.length < bytes.length && left.equals(bytes.subarray(0, left.length));
      if (saved && isCutShort && !left.equals(saved) && !(error instanceof WriteConflict))
        writeInPlace(file, saved);
      throw error;
    });
  }
  // Only the document in front can be saved with no formatter. A clean one reloads, which can be undone too.
  await writeAtomically(file, bytes);
  await document?.reloaded(signal);
}

/** Two files that are both missing count as the same. */
export function isSame(one: Buffer | undefined, other: Buffer | undefined): boolean {
  return one && other ? one.equals(other) : one === other;
}

/** Throws if unsaved changes are in the way. Returns the text for the open document, if it can stand for `bytes`. */
export async function requireWritable(old: Content | undefined, bytes: Buffer): Promise<string | undefined> {
  const decoded = old?.document && (await textIn(bytes, old.document.format));
  const text = decoded === undefined || hasMixedLineEnds(decoded) ? undefined : decoded;
  const obstacle =
    old?.obstacle ??
    (old?.document?.isDirty && text === undefined && "the editor cannot hold the new bytes as they are");
  if (obstacle) throw new WriteConflict(`It has unsaved changes in the editor, and ${obstacle}.`, true);
  return text;
}

async function readBytes(file: string): Promise<Buffer> {
  const stats = statSync(file);
  return stats.isFile() && stats.size <= SMALL_BYTES ? readFileSync(file) : readFile(file);
}

/** Nothing if the bytes are not in that format. */
async function textIn(bytes: Buffer, { encoding, bom }: TextFormat): Promise<string | undefined> {
  if (bytes.length === 0) return "";
  const decoded = await decodeText(bytes, encoding);
  return decoded?.encoding === encoding && decoded.bom === bom ? decoded.text : undefined;
}

/** A document has one kind of line end, and turns a lone CR into that too. */
function hasMixedLineEnds(text: string): boolean {
  return text.includes("\r") && /\r(?!\n)|(?<!\r)\n/.test(text);
}
