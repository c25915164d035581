import * as z from "zod";

const textSchema = z.union([z.string(), z.array(z.string())]);
const outputSchema = z.looseObject({ output_type: z.string() });
const cellSchema = z.looseObject({
  cell_type: z.enum(["code", "markdown", "raw"]),
  source: textSchema,
  outputs: z.array(outputSchema).optional(),
});
const notebookSchema = z.looseObject({
  cells: z.array(cellSchema),
  nbformat: z.literal(4),
  nbformat_minor: z.number().optional(),
});

export type Output = z.infer<typeof outputSchema>;
export type Cell = z.infer<typeof cellSchema>;
export type Notebook = z.infer<typeof notebookSchema>;

export function isNotebookName(file: string): boolean {
  return /\.ipynb$/i.test(file);
}

/** Returns the reason if it is no notebook of format 4. */
export function parseNotebook(json: string): Notebook | string {
  try {
    const { data, error } = notebookSchema.safeParse(JSON.parse(json), { jitless: true });
    return data ?? `${error.issues[0]?.path.join(".")}: ${error.issues[0]?.message}`;
  } catch {
    // The parser's message quotes the text, which may hold part of a key.
    return "it is not JSON";
  }
}

/** A notebook holds a text whole or as a list of lines. */
export function joined(text: unknown): string {
  return [text]
    .flat()
    .filter((part) => typeof part === "string")
    .join("");
}
