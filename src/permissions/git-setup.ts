import { existsSync } from "node:fs";
import * as path from "node:path";
import { quote } from "../text/quote";
import { repositoryOf } from "../workspace/walk";
import { isSamePlace, throughLinks } from "../workspace/workspace";
import { NeedsApproval, NotReadOnly, preview, type Surroundings } from "./surroundings";

/** Settings by which a command that only reads starts another program. A partial clone fetches as it reads. */
const STARTS_PROGRAM =
  /^(core\.fsmonitor|diff\.(external|.+\.(command|textconv))|filter\..+\.(clean|smudge|process)|gpg\.(.+\.)?(program|defaultkeycommand)|hook\..+|extensions\.partialclone|remote\..+\.promisor)$/s;
const HARMLESS_VALUE = /^(|false|git-lfs (clean -- %f|smudge( --skip)? -- %f|filter-process( --skip)?))$/;
const SUBMODULE = /^160000 \w+ \d\t(.+)$/s;

/**
 * Refuses a repository whose own settings or hooks would have git run something. The user's global settings
 * are theirs to trust. Returns the top of the working tree.
 */
export async function requirePlainRepository(
  around: Surroundings,
  entersSubmodules: boolean,
): Promise<string> {
  const top = repositoryOf(around.cwd);
  for (let folder = around.cwd; ; folder = path.dirname(folder)) {
    // A clone, or an edit, can supply a folder that git takes for a repository, settings and all.
    const has = (name: string): boolean => existsSync(path.join(folder, name));
    if (has("HEAD") && (has("objects") || has("commondir")))
      throw new NeedsApproval(
        `Git would take ${quote(folder)} for a bare repository, and obey its settings.`,
      );
    if (folder === top || folder === path.dirname(folder)) break;
  }
  if (!top) return around.cwd;

  const [settings, places] = await Promise.all([
    preview(around, "git", ["config", "--list", "--null", "--show-scope"]),
    preview(around, "git", ["rev-parse", "--show-toplevel", "--git-path", "hooks/post-index-change"]),
  ]);
  const [tree = "", hook = ""] = places.split("\n");
  if (!settings || !isSamePlace(path.resolve(tree), top))
    throw new NeedsApproval("Git does not show this to be an ordinary repository.");
  for (const [, scope, name = "", value] of settings.matchAll(/(\w+)\0([^\n\0]*)(?:\n([^\0]*))?\0/g)) {
    const isOwn = scope === "local" || scope === "worktree";
    const isBuiltIn = name === "core.fsmonitor" && value === "true";
    if (isOwn && STARTS_PROGRAM.test(name) && !HARMLESS_VALUE.test(value ?? "true") && !isBuiltIn)
      throw new NotReadOnly(`The repository's setting ${quote(name)} can make git run a program.`);
  }
  if (existsSync(path.resolve(around.cwd, hook)))
    throw new NotReadOnly("Git would run the repository's post-index-change hook.");

  const index = entersSubmodules ? await preview({ ...around, cwd: top }, "git", ["ls-files", "-sz"]) : "";
  for (const entry of index.split("\0")) {
    const name = SUBMODULE.exec(entry)?.[1];
    if (name && existsSync(path.join(top, name, ".git")))
      await requirePlainRepository({ ...around, cwd: throughLinks(path.join(top, name)) }, true);
  }
  return top;
}
