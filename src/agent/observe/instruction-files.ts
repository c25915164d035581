import { existsSync } from "node:fs";
import { homedir } from "node:os";
import * as path from "node:path";
import { findEntry, isFile } from "../../workspace/files";
import { ignoreTest, repositoryOf } from "../../workspace/walk";
import { isWithin, rootOf, type Workspace } from "../../workspace/workspace";

const CODE = /^ *(`{3,}|~{3,})[^]*?(?:^ *\1|$(?![^]))|(`+)[^\n]*?\2/gm;
/** Not a network path: on Windows, merely looking at one signs in to its server. */
const IMPORT = /(?<=^|[\s(])@(?![\\/]{2})((?:\\ |\S)+)/g;

/**
 * The instruction files that apply, the outermost first: from the top of each root's repository down to the root, and
 * on down to each of the `touched` files.
 */
export async function instructionFiles(workspace: Workspace, touched: Iterable<string>): Promise<string[]> {
  const around = new Set(workspace.roots.flatMap((root) => foldersDown(repositoryOf(root) ?? root, root)));
  const files = [...around].flatMap(filesIn);
  const below = new Map<string, string>();
  for (const folder of new Set([...touched].map((name) => path.dirname(name)))) {
    const absolute = path.resolve(workspace.roots[0], folder);
    const root = rootOf(workspace, absolute);
    if (root) for (const each of foldersDown(root, absolute)) if (!around.has(each)) below.set(each, root);
  }
  // By name, as the order of the touches changes all the time, and a new order would cost the cached prefix.
  for (const [folder, root] of [...below].sort(([a], [b]) => (a < b ? -1 : 1))) {
    const found = filesIn(folder);
    // What a dependency tells its own developers is not the user's word.
    if (found.length > 0 && !(await ignoreTest(root)(folder + path.sep))) files.push(...found);
  }
  return files;
}

function foldersDown(top: string, folder: string): string[] {
  return isWithin(folder, top) ? [folder] : [...foldersDown(top, path.dirname(folder)), folder];
}

function filesIn(folder: string): string[] {
  const hidden = path.join(folder, ".claude");
  // This runs for every touched folder at every turn, and a listing that fails costs several that do not.
  const inHidden = existsSync(hidden) ? findEntry(hidden, "CLAUDE.md") : undefined;
  return [findEntry(folder, "AGENTS.md", "CLAUDE.md"), inHidden].filter((file) => file !== undefined);
}

/** The files that `text` names as `@path`, outside code. What names no file, such as `@alice`, is plain text. */
export function importsIn(text: string, folder: string): string[] {
  return [...text.replace(CODE, " ").matchAll(IMPORT)].flatMap(([, typed = ""]) => {
    const name = typed.replaceAll("\\ ", " ").replace(/^~(?=\/)/, homedir);
    const candidates = [name, name.replace(/\p{P}+$/u, ""), name.replace(/[#，。；）].*/, "")];
    return candidates.map((each) => path.resolve(folder, each)).find(isFile) ?? [];
  });
}
