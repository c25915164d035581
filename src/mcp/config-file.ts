import * as z from "zod";
import { readTypedFile, unlessMissing } from "../workspace/files";
import { isObject, type Json } from "./schema";

const MAX_BYTES = 256 * 1024;

const inputSchema = z.object({
  id: z.string(),
  type: z.string().default("promptString"),
  description: z.string().optional(),
  default: z.coerce.string().optional(),
  password: z.boolean().optional(),
  options: z
    .array(z.union([z.string(), z.object({ value: z.string() }).transform(({ value }) => value)]))
    .optional(),
});
/** A value that the user is asked for, written `${input:id}`. */
export type Input = z.infer<typeof inputSchema>;

export interface Config {
  servers: Json;
  inputs: Input[];
}

const SHAPE = 'Write it as { "servers": { "NAME": { "command": "…" } } }';

/** Gives no servers for a missing or empty file. Rejects with the cause and the fix, but not the file's name. */
export async function readConfigFile(file: string): Promise<Config> {
  const source = await readTypedFile(file, MAX_BYTES).catch(unlessMissing);
  const content = source === undefined ? undefined : await parseWithComments(source);
  if (content === undefined) return { servers: {}, inputs: [] };
  if (!isObject(content)) throw new Error(`It does not hold an object. ${SHAPE}.`);
  const lists = [content.mcpServers, content.servers].filter((list) => list !== undefined);
  if (!lists.every(isObject)) throw new Error(`Its servers are not an object. ${SHAPE}.`);
  const stray = Object.keys(content).find((key) => !["inputs", "$schema"].includes(key));
  if (lists.length === 0 && stray !== undefined)
    throw new Error(`It has no "servers" or "mcpServers". ${SHAPE}.`);
  const inputs = z.array(z.preprocess(withoutNulls, inputSchema)).safeParse(content.inputs ?? []);
  if (inputs.error) throw new Error(describeIssue(inputs.error, "inputs"));
  return { servers: Object.fromEntries(lists.flatMap((list) => Object.entries(list))), inputs: inputs.data };
}

async function parseWithComments(source: string): Promise<unknown> {
  const { parse, printParseErrorCode } = await import("jsonc-parser");
  const errors: Parameters<typeof parse>[1] = [];
  let content: unknown;
  try {
    content = parse(source, errors, { allowTrailingComma: true, allowEmptyContent: true });
  } catch (error) {
    throw new Error(`It is nested too deeply. ${SHAPE}.`, { cause: error });
  }
  const [first] = errors;
  if (!first) return content;
  const before = source.slice(0, first.offset).split("\n");
  const code = printParseErrorCode(first.error);
  const cause = code.replace(/(?<=.)(?=[A-Z][a-z])/g, " ").toLowerCase();
  const fix = /Escape|Unicode/.test(code)
    ? "Write each backslash twice."
    : "Check the commas, brackets and straight double quotes there.";
  const column = (before.at(-1)?.length ?? 0) + 1;
  throw new Error(`It is not valid JSON at line ${before.length}, column ${column} (${cause}). ${fix}`);
}

/** Programs that write these files put null in the fields that have no value. */
export function withoutNulls(entry: unknown): unknown {
  return isObject(entry)
    ? Object.fromEntries(Object.entries(entry).filter(([, value]) => value !== null))
    : entry;
}

export function describeIssue({ issues: [issue] }: z.ZodError, ...within: string[]): string {
  const field = [...within, ...(issue?.path ?? [])].join(".") || "Its entry";
  return `${field} is not valid (${issue?.message.replace("Invalid input: ", "")}). Correct it.`;
}
