import { stripVTControlCharacters } from "node:util";
import { wholeCharacters } from "../../text/clip";
import type { Keys } from "../../transcript/secrets";
import { ToolError } from "../tool";
import { type Cell, isNotebookName, joined, type Notebook, type Output, parseNotebook } from "./format";

const MAX_OUTPUT_LENGTH = 2000;
const DATA_URL = /(data:[\w/+.-]+;base64,)[\w+/=]{100,}/g;

/** A notebook as the model reads and edits it. */
export interface CellView {
  notebook: Notebook;
  /** Begins each line that is no source. No source holds it. */
  mark: string;
  text: string;
}

export interface ShownCell {
  /** From 1. A new cell needs none. */
  number?: number;
  type: Cell["cell_type"];
  source: string;
  output: string;
}

/** A file that is broken or has no cells has no view, and is read and mended as JSON. */
export function viewOf(file: string, json: string, keys: Keys): CellView | undefined {
  const notebook = isNotebookName(file) && parseNotebook(json);
  if (typeof notebook !== "object" || notebook.cells.length === 0) return undefined;
  const sources = notebook.cells.map(({ source }) => joined(source)).join("\n");
  let mark = "#%%";
  while (sources.includes(mark)) mark += "%";
  const lines = notebook.cells.flatMap(({ cell_type, source, outputs = [] }, index) => [
    `${mark} cell ${index + 1} ${cell_type}`,
    ...(joined(source) ? [joined(source)] : []),
    ...outputs
      .flatMap((output) => describe(output, keys).split(/\r?\n|\r/))
      .map((line) => `${mark}> ${line}`),
  ]);
  return { notebook, mark, text: `${lines.join("\n")}\n` };
}

function describe(output: Output, keys: Keys): string {
  const data = Object(output.data) as Record<string, unknown>;
  const plain = joined(output.text ?? data["text/plain"] ?? data["text/markdown"]);
  const trace = Array.isArray(output.traceback) ? output.traceback.join("\n") : "";
  const error =
    output.output_type === "error" && (trace || `${joined(output.ename)}: ${joined(output.evalue)}`);
  const whole = keys
    .redact(stripVTControlCharacters(error || plain))
    .replace(DATA_URL, "$1…")
    .trimEnd();
  // The end of a log or a traceback tells the most.
  const [start, end] = [whole.slice(0, MAX_OUTPUT_LENGTH / 2), whole.slice(-MAX_OUTPUT_LENGTH / 2)];
  const text =
    whole.length > MAX_OUTPUT_LENGTH
      ? `${wholeCharacters(start)}\n[${whole.length - MAX_OUTPUT_LENGTH} characters left out]\n${wholeCharacters(end)}`
      : whole;
  const others = Object.keys(data).filter((type) => joined(data[type]) !== plain || !plain);
  return [text, others.length > 0 && `[${others.join(", ")} left out]`].filter(Boolean).join("\n");
}

/** Reads a view back, edited or not. */
export function cellsIn(text: string, mark: string): ShownCell[] {
  const cells: (Pick<ShownCell, "number" | "type"> & { source: string[]; output: string[] })[] = [];
  const heading = new RegExp(String.raw`^${mark} cell (?:(\d+) )?(code|markdown|raw)\s*$`);
  const joinedOn = new RegExp(String.raw`${mark}(?: cell (?:\d+ )?(?:code|markdown|raw)$|> )`);
  const isBroken = (line: string): boolean => line.startsWith(`${mark} cell`) || joinedOn.test(line);
  for (const line of text.replace(/\n$/, "").split("\n")) {
    const [, number, type] = heading.exec(line) ?? [];
    const cell = cells.at(-1);
    if (type)
      cells.push({
        number: Number(number) || undefined,
        type: type as ShownCell["type"],
        source: [],
        output: [],
      });
    else if (cell && line.startsWith(`${mark}>`)) cell.output.push(line.trimEnd());
    else if (cell && !isBroken(line)) cell.source.push(line);
    else if (line.trim())
      throw new ToolError(
        "invalid_input",
        "The edit breaks a cell's first line, or leaves text outside any cell. Nothing was changed.",
        `Begin each cell with a line of its own: "${mark} cell code", or with markdown or raw.`,
      );
  }
  return cells.map((cell) => ({ ...cell, source: cell.source.join("\n"), output: cell.output.join("\n") }));
}

/** Whether a match lies wholly in what Tally wrote around the sources, as a name does that a cell has printed. */
export function isOutsideSources(text: string, start: number, length: number, mark: string): boolean {
  const match = text.slice(start, start + length);
  const from = text.lastIndexOf("\n", start - 1) + 1;
  return !match.includes(mark) && !match.slice(0, -1).includes("\n") && text.startsWith(mark, from);
}
