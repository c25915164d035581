import { oneLine } from "../text/clip";
import { quote } from "../text/quote";
import type { Receipt } from "../transcript/proof";
import { checkTitle, filesSummary, type Piece, type ReceiptLine, receiptLines, verdictName } from "./receipt";

const WIDEST_LABEL = 24;
const MOST_FILES = 20;

/** For a terminal. */
export function receiptAsText(receipt: Receipt): string {
  const word = (piece: Piece): string =>
    typeof piece === "string"
      ? piece
      : "test" in piece
        ? quote(piece.test, 120)
        : "file" in piece
          ? piece.file
          : piece.command;
  const rows = [
    [verdictName(receipt.verdict), filesSummary(receipt)],
    ...receiptLines(receipt).map(({ label, pieces }) => [
      typeof label === "string" ? label : checkTitle(label.check),
      pieces.map(word).join(""),
    ]),
  ].map((cells) => cells.map(oneLine));
  const width = Math.max(...rows.map(([label = ""]) => (label.length > WIDEST_LABEL ? 0 : label.length)));
  return rows.map(([label = "", text]) => `${label.padEnd(width)}   ${text}`).join("\n");
}

/** For a pull request. Every name is code or is escaped, so that none can be a link, a mention or a tag. */
export function receiptAsMarkdown(receipt: Receipt): string {
  const word = (piece: Piece): string =>
    typeof piece === "string" ? escaped(piece) : code(Object.values(piece).join(""));
  const row = ({ label, pieces }: ReceiptLine): string =>
    `- ${typeof label === "string" ? label : code(checkTitle(label.check))}: ${pieces.map(word).join("")}`;
  const files = receipt.files.slice(0, MOST_FILES).map(({ path }) => code(path));
  const more = receipt.fileCount > files.length ? ", …" : "";
  const head = `**${verdictName(receipt.verdict)}**: ${filesSummary(receipt)}${files.length > 0 ? `: ${files.join(", ")}${more}` : ""}`;
  return [head, receiptLines(receipt).map(row).join("\n")].filter(Boolean).join("\n\n");
}

function code(name: string): string {
  const text = oneLine(name);
  const ticks = "`".repeat(Math.max(0, ...(text.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return ticks.length > 1 ? `${ticks} ${text} ${ticks}` : `${ticks}${text}${ticks}`;
}

function escaped(text: string): string {
  return text.replace(/\s+/g, " ").replace(/[\\`*_[\]<>&~|]/g, "\\$&");
}
