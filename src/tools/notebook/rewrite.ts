import { randomBytes } from "node:crypto";
import type { Node } from "jsonc-parser";
import { lineEndNear } from "../replace-text";
import { ToolError } from "../tool";
import { cellsIn, type CellView, type ShownCell } from "./cells";
import { type Cell, isNotebookName, parseNotebook } from "./format";

/** The JSON of the notebook whose view now reads `text`. It is spliced, so what the edit left alone keeps its bytes. */
export async function rewrite(json: string, view: CellView, text: string): Promise<string> {
  const { parseTree, findNodeAtLocation } = await import("jsonc-parser");
  const tree = parseTree(json);
  const list = tree && findNodeAtLocation(tree, ["cells"]);
  const nodes = list?.children ?? [];
  const [first, last] = [nodes[0], nodes.at(-1)];
  if (!list || !first || !last) throw new Error("The notebook's cells cannot be found.");
  const [olds, news] = [cellsIn(view.text, view.mark), cellsIn(text, view.mark)];
  const unit = /\n([ \t]+)/.exec(json)?.[1] ?? "";
  const lineEnd = lineEndNear(json, 0);
  const endOf = ({ offset, length }: Node): number => offset + length;
  const written = (value: unknown, depth: number): string =>
    JSON.stringify(value, null, unit).replaceAll("\n", lineEnd + unit.repeat(depth));

  function withValues(node: Node, values: Record<string, unknown>): string {
    let [result, copied] = ["", node.offset];
    for (const { children: [key, value] = [] } of node.children ?? []) {
      const name = String(key?.value);
      if (!value || !Object.hasOwn(values, name)) continue;
      result += json.slice(copied, value.offset) + written(values[name], 3);
      copied = endOf(value);
    }
    return result + json.slice(copied, endOf(node));
  }

  const origins = originsOf(news, olds);
  const pieces = news.map((cell) => {
    const at = origins.get(cell) ?? -1;
    const [old, stored, node] = [olds[at], view.notebook.cells[at], nodes[at]];
    if (cell.output && cell.output !== old?.output)
      throw new ToolError(
        "invalid_input",
        "The edit changes an output, or moves it to another cell. Nothing was changed.",
        `Keep all of a cell's "${view.mark}>" lines, or remove them all. Begin a new cell after them.`,
      );
    if (!node || old?.type !== cell.type) return written(newCell(cell, stored, view), 2);
    return withValues(node, {
      ...(cell.source !== old.source && {
        source: typeof stored?.source === "string" ? cell.source : linesOf(cell),
      }),
      ...(cell.output !== old.output && { outputs: [], execution_count: null }),
    });
  });
  const gap = json.slice(list.offset + 1, first.offset);
  return json.slice(0, first.offset) + pieces.join(`,${gap}`) + json.slice(endOf(last));
}

/** The place of the old cell that each new one continues. Content counts first, since a model may renumber cells. */
function originsOf(news: ShownCell[], olds: ShownCell[]): Map<ShownCell, number> {
  const origins = new Map<ShownCell, number>();
  const taken = new Set<number>();
  const tests: ((cell: ShownCell, old: ShownCell) => boolean)[] = [
    (cell, old) => cell.source === old.source && cell.output === old.output && cell.number === old.number,
    (cell, old) => cell.source === old.source && cell.output === old.output && cell.source !== "",
    (cell, old) => cell.number === old.number && cell.output === old.output,
    (cell, old) => cell.number === old.number,
  ];
  for (const continues of tests) {
    for (const cell of news.filter((each) => !origins.has(each))) {
      const at = olds.findIndex((old, index) => !taken.has(index) && continues(cell, old));
      if (at === -1) continue;
      origins.set(cell, at);
      taken.add(at);
    }
  }
  return origins;
}

/** With the fields that its type allows, in Jupyter's order. `stored` is the cell that it was, with another type. */
function newCell(cell: ShownCell, stored: Cell | undefined, { notebook }: CellView): object {
  const isCode = cell.type === "code";
  // Ids are required from format 4.5 on, and not allowed before it.
  const id = (notebook.nbformat_minor ?? 0) >= 5 ? randomBytes(4).toString("hex") : undefined;
  return {
    attachments: isCode ? undefined : stored?.attachments,
    cell_type: cell.type,
    execution_count: isCode ? null : undefined,
    id: stored?.id ?? id,
    metadata: stored?.metadata ?? {},
    outputs: isCode ? [] : undefined,
    source: linesOf(cell),
  };
}

function linesOf({ source }: ShownCell): string[] {
  return source.split(/(?<=\n)/).filter(Boolean);
}

/** Refuses JSON that is no notebook, unless the file was broken already and may need several steps to mend. */
export function requireValidNotebook(file: string, before: string | undefined, after: string): void {
  if (!isNotebookName(file) || (before && typeof parseNotebook(before) === "string")) return;
  const problem = parseNotebook(after);
  if (typeof problem !== "string") return;
  throw new ToolError(
    "invalid_input",
    `That would not be a valid notebook (${problem}). Nothing was changed.`,
    "Use edit_file on the cells as read_file shows them, or write the whole JSON of format 4.",
  );
}
