import * as path from "node:path";
import { ripgrepFiles } from "../workspace/ripgrep";
import { ignoreTest, walkFiles } from "../workspace/walk";
import { displayPath, isWithin, rootOf, slashed, type Workspace } from "../workspace/workspace";

/** A glob whose last part, such as `*.ts` or `*.{ts,js}`, means the same to ripgrep. */
const PLAIN_ENDING = /^(?:[\w.*/-]*\/)?(\*(?:[\w.-]+|[\w.-]*\{\w+(?:,\w+)+\}))$/;
/** As in `app/(auth)/*`. To picomatch they are a group, unless they are escaped. */
const PLAIN_PARENTHESES = /(?<![\\@!?*+])\(([^()|\\]*)\)/g;
/** As in `app/[...slug]` and `app/[[...slug]]`, which nobody means as a set of characters. */
const CATCH_ALL = /(?<!\\)\[\[?\.{3}[\w-]+\]\]?/g;

/**
 * The files and links under `folders` that match, in name order. As in an ignore file, a glob with no slash matches at
 * any depth, and a folder's name stands for all in it. A glob may start from the folder or from the working
 * directory. With a pattern over bytes as `content`, links are left out, and files that have no match for it on disk may be.
 */
export async function* matchingFiles(
  workspace: Workspace,
  folders: string[],
  { glob: pattern = "**", content }: { glob?: string; content?: string },
  signal: AbortSignal,
): AsyncGenerator<string> {
  const { default: picomatch } = await import("picomatch");
  const withPlainBrackets = (glob: string): string => glob.replace(/(?<!\\)[[\]]/g, String.raw`\$&`);
  const glob = pattern.replace(PLAIN_PARENTHESES, String.raw`\($1\)`).replace(CATCH_ALL, withPlainBrackets);
  // Other brackets may be either a set or a name, as in `[post-id]`.
  const matchesFile = picomatch([...new Set([glob, withPlainBrackets(glob)])], {
    dot: true,
    basename: !pattern.includes("/"),
  });
  const asFolder = pattern.replace(/\/?$/, "/").replace(/^\.\//, "");
  const matches = (name: string): boolean => matchesFile(name) || name.startsWith(asFolder);
  /** One root may lie in another. */
  const given = new Set<string>();
  for (const folder of folders) {
    const prefix = folder === workspace.roots[0] ? "" : `${displayPath(workspace, folder)}/`;
    const isWanted = (file: string): boolean => {
      const name = slashed(file.slice(folder.length)).replace(/^\//, "");
      const names = path.isAbsolute(pattern) ? [slashed(file)] : prefix ? [name, prefix + name] : [name];
      return names.some(matches) && !given.has(file);
    };
    const top = rootOf(workspace, folder);
    const narrowing = { content, name: PLAIN_ENDING.exec(pattern)?.[1] };
    const found = await ripgrepFiles(workspace, folder, narrowing, signal);
    if (found && content === undefined) {
      // ripgrep lists a link only if it follows them all, also out of the workspace.
      for await (const link of walkFiles(folder, ["link"], signal, top)) found.push(link);
    }
    const unsaved = content === undefined ? [] : (workspace.editor?.unsaved() ?? []);
    const files = found
      ? inWalkOrder(
          [...found, ...unsaved.filter((file) => isWithin(folder, file))].filter(isWanted),
          ignoreTest(folder, top),
        )
      : walkFiles(folder, content === undefined ? ["file", "link"] : ["file"], signal, top);
    for await (const file of files) {
      signal.throwIfAborted();
      if (!isWanted(file)) continue;
      given.add(file);
      yield file;
    }
  }
}

/** Those of `files` that the walker would give, in its order. */
async function* inWalkOrder(
  files: string[],
  isIgnored: (file: string) => Promise<boolean>,
): AsyncGenerator<string> {
  // The walker compares names, so the end of a name sorts before any character.
  for (const key of files.map((file) => file.replaceAll(path.sep, "\0")).sort()) {
    const file = key.replaceAll("\0", path.sep);
    if (!(await isIgnored(file))) yield file;
  }
}
