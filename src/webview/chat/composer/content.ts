import { t } from "../../../text/l10n";
import { visible } from "../../../text/quote";
import type { Attachment, Mention } from "../../../transcript/attachments";
import type { Chip } from "./protocol";

/** What `/name` does in the editor, unless a skill has that name. */
export const EDITOR_COMMANDS = [
  { name: "new", description: t("Starts a new chat."), command: "tally.newChat" },
  { name: "model", description: t("Chooses the model."), command: "tally.pickModel" },
  {
    name: "approval",
    description: t("Chooses what Tally may do unasked."),
    command: "tally.pickApprovalMode",
  },
  { name: "history", description: t("Opens an earlier chat."), command: "tally.openEarlierChat" },
  { name: "export", description: t("Saves this chat to a file."), command: "tally.exportChat" },
  { name: "rewind", description: t("Takes the chat and the files back."), command: "tally.rewind" },
];

/** Nothing that is typed is replaced, and the same text is not added twice in a row. */
export function withAdded(typed: string, added: string): string {
  if (!added || typed === added || typed.endsWith(`\n\n${added}`)) return typed;
  return typed.trim() ? `${typed}\n\n${added}` : added;
}

/** The user may have typed on since they sent it. */
export function withoutSent(typed: string, sent: string): string {
  return typed.startsWith(sent) ? typed.slice(sent.length) : typed;
}

/** The `@word` that ends at the caret. An `@` inside a word, as in an address, begins none. */
export function mentionAt(text: string, caret: number): { start: number; query: string } | undefined {
  const before = text.slice(Math.max(caret - 300, 0), caret);
  // Chinese and Japanese put no space before it, and their keyboards may give the wide form.
  const query = /(?<![\w@./-])[@＠]((?:[^\s@＠]|(?<=\/)@)*)$/.exec(before)?.[1];
  return query === undefined ? undefined : { start: caret - query.length - 1, query };
}

export function chipOf(mention: Mention & Pick<Attachment, "isCut">, id: string): Chip {
  const { kind, path, lines, image, isCut } = mention;
  return { id, kind, path, lines, hasImage: !!image, isCut };
}

export function nameOf({ kind, path, lines = [0, 0] }: Chip): string {
  if (kind === "problems") return t("Problems");
  if (path === undefined) return kind === "image" ? t("Image") : t("Selection");
  const name = visible(path.split(/[\\/]/).at(-1) ?? path);
  if (kind === "selection") return `${name}:${[...new Set(lines)].join("-")}`;
  return kind === "folder" ? `${name}/` : name;
}
