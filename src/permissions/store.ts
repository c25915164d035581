import { lstat, rm, writeFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { errorCode, isMissing, readTypedFile, writeAtomically } from "../workspace/files";
import { makeTallyHome } from "../workspace/home";
import { throughLinks } from "../workspace/workspace";
import { userFile, type UserFileName } from "./paths";

const VERSION = 1;
const MAX_BYTES = 4 * 1024 * 1024;
/** A change takes milliseconds, so a lock this old was left by a crash. */
const ABANDONED_MS = 10_000;

export class StoreError extends Error {
  constructor(
    readonly file: string,
    cause: string,
  ) {
    super(`No remembered approval applies, because ${file} ${cause}`);
  }
}

/** What the user has approved, by workspace folder. Each rejects, with the cause and the fix, if the file cannot be used. */
export interface Store<Entry> {
  roots(): Promise<string[]>;
  read(root: string): Promise<Entry[]>;
  change(root: string, update: (entries: Entry[]) => Entry[]): Promise<void>;
}

/** The file `name` in `~/.tally`, which every window and the command line share. */
export function userStore<Entry>(name: UserFileName, entrySchema: z.ZodType<Entry>): Store<Entry> {
  const fileSchema = z.strictObject({
    version: z.literal(VERSION),
    workspaces: z.record(z.string(), z.array(entrySchema)),
  });

  async function load(): Promise<z.infer<typeof fileSchema>> {
    const file = userFile(name);
    let content: unknown;
    try {
      content = JSON.parse(await readTypedFile(file, MAX_BYTES));
    } catch (error) {
      if (isMissing(error)) return { version: VERSION, workspaces: {} };
      throw new StoreError(file, `cannot be read (${(error as Error).message}). Repair or delete it.`);
    }
    if (z.object({ version: z.number().gt(VERSION) }).safeParse(content).success)
      throw new StoreError(file, "is from a newer Tally. Update this one.");
    const { data, error } = fileSchema.safeParse(content);
    if (data) return data;
    const [issue] = error.issues;
    throw new StoreError(
      file,
      `is damaged (${issue?.path.join(".") || "top level"}: ${issue?.message}). Repair or delete it.`,
    );
  }

  return {
    roots: async () => Object.keys((await load()).workspaces),
    read: async (root) => (await load()).workspaces[root] ?? [],

    async change(root, update) {
      makeTallyHome();
      const file = throughLinks(userFile(name));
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
    },
  };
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
