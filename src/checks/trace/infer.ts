import type { Sieve } from "../../runners/sieve";
import { type Line, type Site, soleRunner } from "../line";
import { isPowerShellsOwn, programName } from "../names";
import type { Part } from "./part";

export interface LineEnd {
  /** Missing if the line was killed. */
  exit?: number;
  /** In PowerShell: the exit code of the last program that ran. */
  lastExit?: number;
}

const NEVER_FAILS = new Set([
  "",
  "echo",
  "printf",
  "export",
  "true",
  ":",
  "pwd",
  "set",
  "write-output",
  "write-host",
]);
/** After one of these, the shell may end, or skip what follows, with an exit code of 0. */
const ENDS_EARLY = new Set(["exit", "exec", "return", "trap", "alias"]);

/** What its exit code proves about the commands of a line that was not traced. Most such lines have only one. */
export function inferParts(line: Line, { exit, lastExit }: LineEnd, output: Sieve): Part[] {
  const { sites } = line;
  const mayFail = sites.filter(
    (site, index) => !NEVER_FAILS.has(programName(site.words[0])) && !enters(site, sites[index + 1]),
  );
  const programs = sites.filter(({ words }) => !isPowerShellsOwn(words));
  const earlyEnd = sites.findIndex(mayEndWithSuccess);
  const isStraight = !/&&|\|\|/.test(line.source.replace(/^cd \S+ &&/, "")) && line.valid;
  const speaker = soleRunner(sites);

  return sites.map((site, index) => {
    const { provenBySuccess, repeats, isOptional } = site.command;
    const isProven = provenBySuccess && (earlyEnd === -1 || index <= earlyEnd);
    const isSole = isProven && mayFail.every((other) => other === site);
    const isLastProgram =
      site === programs.at(-1) && !repeats && !isOptional && (isStraight || programs.length === 1);
    const isOwn = exit === 0 ? isProven : isSole;
    return {
      site,
      cwd: site.directory,
      exit: (isLastProgram ? lastExit : undefined) ?? (isOwn ? exit : undefined),
      wasKilled: exit === undefined && isSole,
      output: site === speaker ? output : undefined,
    };
  });
}

/** Whether it is a `cd` to a folder that exists. */
function enters({ words }: Site, next: Site | undefined): boolean {
  return words[0] === "cd" && next?.directory !== undefined;
}

/** `cd sub || exit 1` ends the line too, but never with an exit code of 0. */
function mayEndWithSuccess({
  command: {
    words: [program = "", code = ""],
  },
}: Site): boolean {
  return ENDS_EARLY.has(program) && !(program === "exit" && /^[1-9]\d?$/.test(code));
}
