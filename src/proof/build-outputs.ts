import { lstat, readdir } from "node:fs/promises";
import { join } from "node:path";

const OUTPUT_FOLDER = /^(dist|build|out|lib|_build|\.next|gen|generated)$/;
const OUTPUT_FILE = /\.(so|pyd|dylib|node|wasm)$/;
/** Caches, reports and packages are no code of the project's that a test could load. */
const PASSED_OVER =
  /^(node_modules|__pycache__|\.git|\.?venv|target|coverage|reports|test-results|tmp|\..*cache)$/;
const DEEPEST_OUTPUT = 3;
const MOST_ENTRIES = 5000;

/** The built files that were written since this time. They hold the new code, whatever the sources beside them say. */
export async function outputsSince(
  root: string,
  since: number,
  sources: ReadonlySet<string>,
): Promise<string[]> {
  const found: string[] = [];
  const folders = [{ folder: root, depth: 0, isOutput: false }];
  let seen = 0;
  for (const { folder, depth, isOutput } of folders) {
    for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
      const file = join(folder, entry.name);
      if (++seen > MOST_ENTRIES) return found;
      if (PASSED_OVER.test(entry.name) || sources.has(file)) continue;
      const holdsOutput = isOutput || OUTPUT_FOLDER.test(entry.name);
      if (entry.isDirectory() && (holdsOutput || depth < DEEPEST_OUTPUT))
        folders.push({ folder: file, depth: depth + 1, isOutput: holdsOutput });
      const mayBeBuilt = entry.isFile() && (isOutput || OUTPUT_FILE.test(entry.name));
      if (mayBeBuilt && ((await lstat(file).catch(() => undefined))?.mtimeMs ?? 0) >= since) found.push(file);
    }
  }
  return found;
}
