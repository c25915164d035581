import { existsSync } from "node:fs";
import * as path from "node:path";
import { namesIn } from "./files";

/**
 * The path on disk that differs from `file` only by kinds of space or by Unicode normal form, or else `file`. A model
 * cannot see the narrow space in the name of a macOS screenshot. Of two such names, neither is chosen.
 */
export function spelledAsOnDisk(file: string): string {
  const name = path.basename(file);
  if (!/[^!-~]/.test(file) || path.dirname(file) === file || existsSync(file)) return file;
  const folder = spelledAsOnDisk(path.dirname(file));
  const [only, another] = namesIn(folder).filter((each) => looksOf(each) === looksOf(name));
  return path.join(folder, only !== undefined && another === undefined ? only : name);
}

function looksOf(name: string): string {
  return name.normalize("NFC").replace(/\p{Zs}/gu, " ");
}
