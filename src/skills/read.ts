import { stat } from "node:fs/promises";
import { errorCode, readTypedFile } from "../workspace/files";
import { FILE_START } from "./problem";
import { type SkillText, unreadSkill } from "./skill";

const MAX_BYTES = 1024 * 1024;
const MAX_REMEMBERED = 10_000;
/** File times are coarse, so a file this fresh can change again and keep its stamp. */
const SETTLING_MS = 2500;

const remembered = new Map<string, { stamp: string; parsed: SkillText }>();

/** Never rejects. A file that has not changed costs one `stat`. */
export async function readSkill(file: string): Promise<SkillText> {
  try {
    const { ino, size, mtimeMs, ctimeMs } = await stat(file);
    const stamp = `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
    const known = remembered.get(file);
    if (known?.stamp === stamp) return known.parsed;
    const isSettled = Date.now() - ctimeMs > SETTLING_MS;
    const text = await readTypedFile(file, MAX_BYTES);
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
