import * as fs from "node:fs";
import { promisify } from "node:util";
import { decodeText } from "../workspace/encoding";
import { errorCode } from "../workspace/files";
import { FILE_START } from "./problem";
import { type SkillText, unreadSkill } from "./skill";

// Over a thousand small files, these take far less time than those of fs/promises.
const [stat, readFile] = [promisify(fs.stat), promisify(fs.readFile)];

const MAX_BYTES = 1024 * 1024;
const MAX_REMEMBERED = 10_000;
/** File times are coarse, so a file this fresh can change again and keep its stamp. */
const SETTLING_MS = 2500;

const remembered = new Map<string, { stamp: string; parsed: SkillText }>();

/** Never rejects. A file that has not changed costs one `stat`. */
export async function readSkill(file: string): Promise<SkillText> {
  try {
    const stats = await stat(file);
    const { ino, size, mtimeMs, ctimeMs } = stats;
    if (!stats.isFile()) throw new Error("It is not a regular file.");
    if (size > MAX_BYTES)
      throw new Error("It is larger than the limit of 1 MB. Move most of it to side files.");
    const stamp = `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
    const known = remembered.get(file);
    if (known?.stamp === stamp) return known.parsed;
    const isSettled = Date.now() - ctimeMs > SETTLING_MS;
    const text = (await decodeText(await readFile(file)))?.text.replace(/\r\n?/g, "\n");
    if (text === undefined) throw new Error("It is not a text file. Save it as UTF-8.");
    const parsed = text === known?.parsed.text ? known.parsed : (await parser()).parseSkill(text);
    if (remembered.size >= MAX_REMEMBERED) remembered.clear();
    remembered.set(file, { stamp: isSettled ? stamp : "", parsed });
    return parsed;
  } catch (error) {
    return unreadSkill("", { rule: "file", severity: "error", message: explain(error), range: FILE_START });
  }
}

let loading: Promise<typeof import("./parse")> | undefined;
const parser = (): Promise<typeof import("./parse")> => (loading ??= import("./parse"));

export function explain(error: unknown): string {
  switch (errorCode(error)) {
    case "ENOENT":
    case "ELOOP":
      return "It is a link that leads nowhere. Mend or remove it.";
    case "EACCES":
    case "EPERM":
      return "It may not be read. Check its permissions.";
    default:
      return (error as Error).message;
  }
}
