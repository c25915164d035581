import { stat } from "node:fs/promises";
import * as path from "node:path";
import { IMAGE_TOKENS } from "../../context/size";
import { objectionTo } from "../../permissions/paths";
import { shortHash } from "../../text/hash";
import { quote } from "../../text/quote";
import { defuseTags } from "../../text/tags";
import { estimateTokens } from "../../text/tokens";
import { loadText, statFile, type Target, targetOf } from "../../tools/file-access";
import { cappedList, fitLines } from "../../tools/fit";
import { pageOfLines } from "../../tools/pages";
import { sourceOf } from "../../tools/read-file";
import { withLf } from "../../tools/replace-text";
import type { ToolContext } from "../../tools/tool";
import type { Attachment, Mention } from "../../transcript/attachments";
import { createKeys } from "../../transcript/secrets";
import { loadContent } from "../../workspace/content";
import { MAX_FILE_BYTES } from "../../workspace/files";
import { inspectImage } from "../../workspace/image";
import { walkFiles } from "../../workspace/walk";
import { displayPath, resolvePath, rootOf, type Workspace } from "../../workspace/workspace";
import { currentSettings, currentWindow } from "../current-settings";
import { InputError } from "../input-error";
import type { Session } from "../session";
import { checkedImage, requireRoomForImages } from "./attached-images";

export const MAX_MENTIONS = 30;
export const TOO_MANY_MENTIONS = `A message can have ${MAX_MENTIONS} attachments. Remove some, or attach their folder.`;
const STOPPED = "The message was stopped before it was sent.";
const MAX_LISTED = 200;
const MAX_WALKED = 5000;
/** For an attachment's note and fence. */
const NOTE_TOKENS = 90;

type Reader = Pick<ToolContext, "workspace" | "maxTokens" | "signal" | "keys" | "seen">;

/** A mention that the model could not have read without asking. */
export interface Objection {
  path: string;
  /** Absolute, through links. */
  file: string;
  /** The end of a sentence. */
  why: string;
}

export function objectionsTo(mentions: Mention[], workspace: Workspace): Objection[] {
  return mentions.flatMap(({ kind, path: named }) => {
    if (named === undefined) return [];
    const file = resolvePath(workspace, named);
    const bounds = { workspace, readable: [], protected: [] };
    const why = objectionTo(
      file,
      kind === "folder" ? "list" : "read",
      bounds,
      path.resolve(workspace.roots[0], named),
    );
    return why ? [{ path: named, file, why }] : [];
  });
}

/** Reads what a message mentions, or refuses all of it. `allowed` are the files that the user was asked about. */
export async function attach(
  session: Session,
  { mentions = [], allowed = [] }: { mentions?: Mention[]; allowed?: string[] },
  signal: AbortSignal,
): Promise<Attachment[] | undefined> {
  if (mentions.length === 0) return undefined;
  if (mentions.length > MAX_MENTIONS) throw new InputError(TOO_MANY_MENTIONS);
  const {
    host: { workspace },
    log,
    state,
  } = session;
  // In a new chat, the server has yet to be asked about the window, and whether the model sees images.
  const settings = await currentSettings(session, signal).catch((error: unknown) => {
    throw signal.aborted ? new InputError(STOPPED) : error;
  });
  const barred = objectionsTo(mentions, workspace).find(({ file }) => !allowed.includes(file));
  if (barred && settings.approval !== "all")
    throw new InputError(`${quote(barred.path, 300)} ${barred.why}, so attaching it needs your approval.`);

  const attachments: Attachment[] = [];
  const seen: Reader["seen"] = (name) =>
    attachments.findLast((each) => each.seen?.path === name)?.seen ?? state.facts.files.seen.get(name);
  let room = currentWindow(session, settings).round / Math.max(state.size.scale(), 1);
  for (const [index, mention] of mentions.entries()) {
    // What one leaves unused goes to the later ones.
    const maxTokens = Math.floor(room / (mentions.length - index)) - NOTE_TOKENS;
    const attachment = await read(mention, {
      workspace,
      maxTokens,
      signal,
      keys: createKeys(log),
      seen,
    }).catch((error: Error) => {
      if (signal.aborted) throw new InputError(STOPPED);
      throw new InputError(`${error.message} Remove that attachment, and send the message again.`);
    });
    attachments.push({ ...attachment, text: attachment.text && defuseTags(attachment.text) });
    room -= NOTE_TOKENS + (attachment.image ? IMAGE_TOKENS : estimateTokens(attachment.text ?? ""));
  }
  requireRoomForImages(
    session,
    settings,
    attachments.flatMap(({ image }) => image ?? []),
  );
  return attachments;
}

async function read(mention: Mention, reader: Reader): Promise<Attachment> {
  switch (mention.kind) {
    case "file":
      return readFile(mention, targetOf(reader.workspace, mention.path ?? ""), reader);
    case "folder":
      return listFolder(mention, targetOf(reader.workspace, mention.path ?? ""), reader);
    case "selection":
      return readSelection(mention, reader);
    case "problems": {
      const { text, isCut } = fitted(reader.keys.redact(withLf(mention.text ?? "")), reader);
      const rest = isCut ? " The list is cut to fit." : "";
      return {
        ...mention,
        text,
        isCut,
        note: `The user attached problems that the editor reported when they wrote this.${rest}`,
      };
    }
    case "image": {
      const { image, size } = checkedImage(Buffer.from(mention.image?.data ?? "", "base64"));
      return { kind: "image", image, note: `The user attached an image of ${size.join("x")} pixels.` };
    }
  }
}

async function readFile(mention: Mention, target: Target, reader: Reader): Promise<Attachment> {
  const { workspace } = reader;
  const name = quote(target.path, 300);
  const size = statFile(target)?.size ?? 0;
  const content = size > MAX_FILE_BYTES ? undefined : await loadContent(workspace, target.file);
  if (!content && size <= MAX_FILE_BYTES) throw new Error(`${name} does not exist.`);
  const picture = content && inspectImage(content.bytes);
  // A text may begin with "GIF89a" too.
  if (picture && (picture.size || content.bytes.includes(0))) {
    const seen = { path: target.path, hash: shortHash(content.bytes), partial: true };
    return {
      ...mention,
      image: checkedImage(content.bytes).image,
      seen,
      note: `The user attached the image ${name}.`,
    };
  }

  const source = await sourceOf(target, size, content, reader.keys);
  const { text, footer } = await pageOfLines(source, 1, undefined, reader);
  const unsaved = workspace.editor?.unsaved().includes(target.file);
  const note = [
    `The user attached the file ${name}.`,
    source.encoding !== "utf-8" && `It was read as ${source.encoding}.`,
    source.mark && "It is a notebook, shown as cells.",
    unsaved && `It is shown ${content?.document ? "with" : "without"} the editor's unsaved changes.`,
    text === "" && "It is empty.",
    footer && `This is only its start, and read_file has the rest: ${footer}`,
  ];
  const [hash, before] = [source.whole?.hash, reader.seen(target.path)];
  // The start of a file adds nothing to a copy that the model has.
  const isNews = hash !== undefined && (!footer || before?.hash !== hash);
  return {
    ...mention,
    note: note.filter(Boolean).join(" "),
    text: text.replaceAll("\r\n", "\n"),
    isCut: !!footer,
    seen: isNews ? { path: target.path, hash, partial: !!footer } : undefined,
  };
}

async function listFolder(
  mention: Mention,
  target: Target,
  { workspace, maxTokens, signal }: Reader,
): Promise<Attachment> {
  const name = quote(target.path, 300);
  if (!(await stat(target.file).catch(() => undefined))?.isDirectory())
    throw new Error(`There is no folder ${name}.`);
  const paths: string[] = [];
  for await (const file of walkFiles(target.file, undefined, signal, rootOf(workspace, target.file)))
    if (paths.push(displayPath(workspace, file)) >= MAX_WALKED) break;
  // One deep subfolder must not crowd out the folder's own files.
  const depthOf = (file: string): number => file.split(/[\\/]/).length;
  paths.sort((a, b) => depthOf(a) - depthOf(b));
  const text = cappedList(paths, MAX_LISTED, maxTokens, "Use find_files");
  const what = text
    ? "These are the names of its files, less the ignored ones."
    : "It has no files but ignored ones.";
  return {
    ...mention,
    text,
    isCut: text !== paths.join("\n"),
    note: `The user attached the folder ${name}. ${what}`,
  };
}

async function readSelection(mention: Mention, reader: Reader): Promise<Attachment> {
  const { workspace, keys } = reader;
  const selected = withLf(mention.text ?? "");
  if (mention.path === undefined || !mention.lines) {
    const { text, isCut } = fitted(keys.redact(selected), reader);
    const note = `The user attached text from an editor that shows no file.${isCut ? " It is cut to fit." : ""}`;
    return { ...mention, text, isCut, note };
  }
  const target = targetOf(workspace, mention.path);
  const [first] = mention.lines;
  const now = await loadText(workspace, target).catch(() => undefined);
  const whole = withLf(now?.text ?? "");
  const endOfLine = (line: number): number => whole.split("\n", line).join("\n").length;
  // Only the text around it may show that the selection is part of a secret.
  const at = whole.indexOf(selected, endOfLine(first - 1));
  const shown = at === -1 ? keys.redact(selected) : keys.redact(whole, at, at + selected.length);
  const { text, isCut } = fitted(shown, reader);
  const last = isCut ? first + text.split("\n").length - 1 : mention.lines[1];
  const isCurrent = whole
    .slice(endOfLine(first - 1), endOfLine(mention.lines[1]))
    .includes(selected.replace(/\n$/, ""));
  const note = [
    `The user attached a selection from lines ${first}-${last} of ${quote(target.path, 300)}.`,
    isCut && `It is cut to fit: they selected up to line ${mention.lines[1]}, and read_file has the rest.`,
    now && !isCurrent && "The file has changed since they selected it, so read it before editing.",
  ];
  // A few lines cannot bring an older copy up to date, nor open the rest of a guarded file to edit_file.
  const isWatched =
    now && isCurrent && !reader.seen(target.path) && objectionsTo([mention], workspace).length === 0;
  return {
    ...mention,
    lines: [first, last],
    note: note.filter(Boolean).join(" "),
    text,
    isCut,
    seen: isWatched ? { path: target.path, hash: now.hash, partial: true } : undefined,
  };
}

function fitted(whole: string, { maxTokens }: Reader): { text: string; isCut: boolean } {
  const shown = fitLines(whole.split("\n"), maxTokens).join("\n");
  return { text: shown, isCut: shown !== whole };
}
