import { readFileSync, statSync } from "node:fs";
import { decodeText } from "../workspace/encoding";
import { errorCode } from "../workspace/files";
import { sizeFault, type SkillText, unreadFile } from "./skill";

const MAX_REMEMBERED = 10_000;
/** File times are coarse, so a file this fresh can change again and keep its stamp. */
const SETTLING_MS = 2500;

let parser: Promise<typeof import("./parse")> | undefined;
const remembered = new Map<string, { stamp: string; parsed: SkillText }>();

/**
 * Never rejects. A file that has not changed costs one `stat`. The calls block, as for files this small a trip
 * through the thread pool costs more than the work.
 */
export async function readSkill(file: string): Promise<SkillText> {
  try {
    const stats = statSync(file);
    const { ino, size, mtimeMs, ctimeMs } = stats;
    const fault = stats.isFile() ? sizeFault(size) : "It is not a regular file.";
    if (fault) return unreadFile(fault);
    const stamp = `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
    const known = remembered.get(file);
    if (known?.stamp === stamp) return known.parsed;
    const isSettled = Date.now() - ctimeMs > SETTLING_MS;
    const text = (await decodeText(readFileSync(file)))?.text.replace(/\r\n?/g, "\n");
    if (text === undefined) throw new Error("It is not a text file. Save it as UTF-8.");
    const parsed =
      text === known?.parsed.text ? known.parsed : (await (parser ??= import("./parse"))).parseSkill(text);
    if (remembered.size >= MAX_REMEMBERED) remembered.clear();
    remembered.set(file, { stamp: isSettled ? stamp : "", parsed });
    return parsed;
  } catch (error) {
    return unreadFile(explain(error));
  }
}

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
