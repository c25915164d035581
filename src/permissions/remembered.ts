import { lstat, mkdir, rm, writeFile } from "node:fs/promises";
import * as path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { errorCode, isMissing, readTypedFile, writeAtomically } from "../workspace/files";
import { throughLinks } from "../workspace/workspace";
import { rulesFile } from "./paths";

const VERSION = 1;
const MAX_BYTES = 4 * 1024 * 1024;
/** A change takes milliseconds, so a lock this old was left by a crash. */
const ABANDONED_MS = 10_000;

// Strict, since a field that is not understood might have narrowed a rule.
const ruleSchema = z.strictObject({ effect: z.enum(["run", "write"]), prefix: z.string().min(1) });
const fileSchema = z.strictObject({
  version: z.literal(VERSION),
  workspaces: z.record(z.string(), z.array(ruleSchema)),
});

/** `run`: commands that start with these words. `write`: this file, or all under this folder. */
export type Rule = z.infer<typeof ruleSchema>;
type Stored = z.infer<typeof fileSchema>;

/** `root` is the workspace's first folder. Rejects, with the cause and the fix, if the file cannot be used. */
export async function readRules(root: string): Promise<Rule[]> {
  return (await load()).workspaces[root] ?? [];
}

export function addRules(root: string, added: Rule[]): Promise<void> {
  return change(root, (rules) => [...without(rules, added), ...added]);
}

export function removeRules(root: string, removed: Rule[]): Promise<void> {
  return change(root, (rules) => without(rules, removed));
}

function without(rules: Rule[], others: Rule[]): Rule[] {
  return rules.filter(
    (rule) => !others.some(({ effect, prefix }) => effect === rule.effect && prefix === rule.prefix),
  );
}

async function load(): Promise<Stored> {
  const unusable = (cause: string): Error =>
    new Error(`No remembered approval applies, because ${rulesFile()} ${cause}`);
  let content: unknown;
  try {
    content = JSON.parse(await readTypedFile(rulesFile(), MAX_BYTES));
  } catch (error) {
    if (isMissing(error)) return { version: VERSION, workspaces: {} };
    throw unusable(`cannot be read (${(error as Error).message}). Repair or delete it.`);
  }
  if (z.object({ version: z.number().gt(VERSION) }).safeParse(content).success)
    throw unusable("is from a newer Tally. Update this one.");
  const { data, error } = fileSchema.safeParse(content);
  if (data) return data;
  const [issue] = error.issues;
  throw unusable(
    `is damaged (${issue?.path.join(".") || "top level"}: ${issue?.message}). Repair or delete it.`,
  );
}

async function change(root: string, update: (rules: Rule[]) => Rule[]): Promise<void> {
  const file = throughLinks(rulesFile());
  await mkdir(path.dirname(file), { recursive: true });
  const lock = `${file}.lock`;
  await take(lock);
  try {
    const stored = await load();
    stored.workspaces[root] = update(stored.workspaces[root] ?? []);
    if (stored.workspaces[root].length === 0) delete stored.workspaces[root];
    await writeAtomically(file, Buffer.from(`${JSON.stringify(stored, undefined, 2)}\n`));
  } finally {
    await rm(lock, { force: true });
  }
}

async function take(lock: string): Promise<void> {
  for (;;) {
    try {
      return await writeFile(lock, "", { flag: "wx" });
    } catch (error) {
      if (errorCode(error) !== "EEXIST") throw error;
    }
    const held = await lstat(lock).catch(() => undefined);
    if (held && Math.abs(Date.now() - held.mtimeMs) > ABANDONED_MS) await rm(lock, { force: true });
    else await sleep(10);
  }
}
