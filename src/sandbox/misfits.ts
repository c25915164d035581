import { basename } from "node:path";
import type { Line, Site } from "../checks/line";
import { isLikelySecret, isProtectedName } from "../permissions/paths";
import { quote } from "../text/quote";
import { runGit } from "../workspace/git";
import { repositoryOf } from "../workspace/walk";
import { gitArguments } from "./irreversible";

// Git goes on after a file that it cannot write. So a command that the sandbox would stop halfway is better run outside.

const SETS_CONFIG =
  /^(worktree (add|remove|move|prune)|branch .*-[mMu]\b|remote (add|remove|rm|rename|set-url)|submodule (add|update|init))/;

/** Why this line cannot do its work in the sandbox, if that can be foreseen. */
export async function whyMisfit(
  { all, cwd }: Line,
  roots: string[],
  signal: AbortSignal,
): Promise<string | undefined> {
  for (const site of all.filter(({ words }) => words[0] === "git")) {
    const args = gitArguments(site);
    if (args[0] === "push") return "Pushing needs your credentials, which the sandbox hides.";
    if (SETS_CONFIG.test(args.join(" "))) return "It writes git's settings, which the sandbox protects.";
    // A command may have written the settings of any other repository, and git would obey them here, outside.
    if (!roots.some((root) => repositoryOf(root) === repositoryOf(site.directory ?? cwd))) continue;
    const listed = await Promise.all(
      listingsFor(site).map((each) => runGit(site.directory ?? cwd, each, signal).catch(() => "")),
    );
    const held = listed
      .flatMap((text) => text.split("\0"))
      .find((path) => isProtectedName(path) || isLikelySecret(path));
    if (held) return `It would change ${quote(basename(held))}, which the sandbox protects.`;
  }
  return undefined;
}

/** The arguments of the git commands that list the files that this one would write. */
function listingsFor(site: Site): string[][] {
  const [subcommand, ...rest] = gitArguments(site);
  const has = (flag: RegExp): boolean => rest.some((word) => flag.test(word));
  const divider = rest.includes("--") ? rest.indexOf("--") : rest.length;
  const named = rest
    .slice(0, divider)
    .filter((word, at) => !/^-./.test(word) && !/^-[bBcCm]$/.test(rest[at - 1] ?? ""));
  const [first, paths] = [named[0] === "-" ? "@{-1}" : named[0], rest.slice(divider + 1)];
  const between = (...commits: string[]): string[] => [
    "diff",
    "--name-only",
    "--no-renames",
    "--no-ext-diff",
    "-z",
    ...commits,
    "--",
    ...paths,
  ];
  const edited = (...among: string[]): string[][] => [
    ["diff-index", "--name-only", "--ignore-submodules", "-z", "HEAD", "--", ...among],
  ];
  const untracked = ["ls-files", "-z", "--others", "--exclude-standard"];
  switch (subcommand) {
    case "checkout":
    case "switch":
      return [
        ...(first ? [between("HEAD", first)] : []),
        ...((first ?? paths[0]) ? edited(...named, ...paths) : []),
      ];
    case "restore":
      return has(/^(--staged|-S)$/) ? [] : edited(...named, ...paths);
    case "reset":
      return has(/^--hard$/) ? [...edited(), between("HEAD", first ?? "HEAD")] : [];
    case "merge":
    case "rebase":
      return first ? [between(`HEAD...${first}`)] : [];
    case "pull":
      return [between("HEAD...@{upstream}")];
    case "cherry-pick":
    case "revert":
      return named.map((commit) => between(`${commit}^`, commit));
    case "clean":
      return has(/^-[a-z]*n/) ? [] : [[...untracked, "--", ...named, ...paths]];
    case "stash":
      if (first === "pop" || first === "apply") return [between("stash^", "stash")];
      return first && first !== "push" && first !== "save"
        ? []
        : [...edited(...paths), ...(has(/^(-[ua]|--include-untracked|--all)$/) ? [untracked] : [])];
    default:
      return [];
  }
}
