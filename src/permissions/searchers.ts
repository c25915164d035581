import * as path from "node:path";
import { findProgram } from "../workspace/processes/environment";
import { flagsAmong, hasFlag, parseFlags, splitScript } from "./flags";
import { isLikelySecret } from "./paths";
import {
  type Argument,
  beyondPrefixes,
  locate,
  preview,
  requirePath,
  requireReached,
  requireTree,
  type Surroundings,
} from "./surroundings";

/** What grep, ripgrep and `git grep` have in common. */
export const MATCHING_FLAGS = `-FHPacilnoqvw -ABCem= --color? --count --files-with-matches --files-without-match
  --fixed-strings --ignore-case --invert-match --line-number --only-matching --quiet --text --word-regexp
  --after-context= --before-context= --max-count=`;

const GREP_FLAGS = `${MATCHING_FLAGS} -0EGILRZbhrsxz --exclude= --exclude-dir= --extended-regexp --include=
  --line-buffered --no-filename --no-messages --null --perl-regexp --recursive --regexp= --with-filename`;

const RG_FILE_FLAGS = `-u. -Tdgt= --glob= --hidden --iglob= --max-depth= --no-ignore --no-ignore-vcs --type=
  --type-not=`;
const RG_FLAGS = `${MATCHING_FLAGS} ${RG_FILE_FLAGS} -INSUpsx -Mr= --case-sensitive --color= --column
  --context= --count-matches --files --heading --json --max-columns= --multiline --multiline-dotall --no-filename
  --no-heading --no-line-number --no-messages --null --pcre2 --regexp= --replace= --smart-case --sort= --stats
  --trim --vimgrep --with-filename`;

export async function judgeGrep(args: Argument[], around: Surroundings): Promise<void> {
  const parsed = await beyondPrefixes(() => parseFlags(args, GREP_FLAGS));
  const { files } = splitScript(parsed, "-e --regexp");
  if (!hasFlag(parsed, "-rR --recursive")) return files.forEach((file) => requirePath(around, file, "read"));

  const globs = (flag: string): string[] => flagsAmong(parsed, flag).map(({ value }) => value ?? "");
  const [included, excluded, excludedFolders] = [
    globs("--include"),
    globs("--exclude"),
    globs("--exclude-dir"),
  ];
  // Given both, grep goes by their order, and may read a file that matches neither.
  const skipsFile = (name: string): boolean =>
    included.length > 0
      ? flagsAmong(parsed, "--include --exclude")[0]?.name === "--include" &&
        // BSD grep also tries a glob on the whole path, whose start is not the name's.
        included.every((glob) => !/.\*/.test(glob) && matches(glob, name) === false)
      : excluded.some((glob) => matches(glob, name));
  for (const file of files.length > 0 ? files : ["."]) {
    await requireTree(around, file, {
      followsLinks: hasFlag(parsed, "-R"),
      skips: (name, isFolder) =>
        isFolder ? excludedFolders.some((glob) => matches(glob, name)) : skipsFile(name),
    });
  }
}

/** Nothing for a glob that is more than a name with one `*`. */
function matches(glob: string, name: string): boolean | undefined {
  const [start = "", end, ...more] = glob.split("*");
  if (more.length > 0 || /[?[\\/]/.test(glob)) return undefined;
  return end === undefined
    ? name === start
    : name.startsWith(start) && name.slice(start.length).endsWith(end);
}

export async function judgeRipgrep(args: Argument[], around: Surroundings): Promise<void> {
  const parsed = await beyondPrefixes(() => parseFlags(args, RG_FLAGS));
  if (hasFlag(parsed, "--files"))
    return parsed.operands.forEach(({ value }) => requirePath(around, value, "list"));
  const { files } = splitScript(parsed, "-e --regexp");
  for (const file of files) requirePath(around, file, "read");
  const starts = files.length > 0 ? files : ["."];
  if (!findProgram("rg")) {
    for (const start of starts) await requireTree(around, start, {});
    return;
  }
  const choosing = flagsAmong(parsed, RG_FILE_FLAGS).flatMap(({ words }) => words);
  const names = await preview(around, "rg", ["--files", "--null", ...choosing, "--", ...starts]);
  for (const name of names.split("\0")) {
    const file = path.resolve(around.cwd, name);
    if (isLikelySecret(file)) requireReached(around, locate(around.cwd, name));
    around.sources.add(file);
  }
}
