import { accessSync, constants } from "node:fs";
import * as path from "node:path";
import { quote } from "../text/quote";
import { hasUnixPaths, withDriveLetter } from "../workspace/windows-paths";
import { rootOf } from "../workspace/workspace";
import { certain } from "./flags";
import { type Cut, cutBy, requireKeysHidden, worstOf } from "./hidden-keys";
import { covers, requireHarmlessArguments, suggestPrefix } from "./prefixes";
import { judgeProgram, judgeXargs, requireGenuine } from "./programs";
import {
  type Argument,
  beyondPrefixes,
  locate,
  NeedsApproval,
  NotReadOnly,
  preview,
  requirePath,
  type Surroundings,
} from "./surroundings";
import { isPosix, requireWindowsPath } from "./windows";

export interface ShellState {
  /** As the shell names it, so `cd link; cd ..` comes back. */
  folder: string;
  variables: ReadonlyMap<string, string | undefined>;
}

/** What a command would print. After a filter in a pipe, it may hold more lines. */
export type Output = () => Promise<string>;

/** A command that a remembered prefix would allow. */
export class Unremembered extends NeedsApproval {
  constructor(
    why: string,
    readonly command: Argument[],
    readonly suggestion: string,
  ) {
    super(why);
  }
}

const HARMLESS_SETTING = /^((LC_[A-Z]+|LANG|CI|COLUMNS|NO_COLOR|FORCE_COLOR)=[\w.-]*|(GIT_)?PAGER=cat)$/;
/** Others may mean something to the shell, as `PATH` and `IFS` do, and `path` in zsh. */
const OWN_VARIABLE = /^[a-z][a-z\d]*$/;
const OWN_ZSH_VARIABLE = /^([a-z]{1,3}\d?|file|folder|name|root|count)$/;
/** After these, the folder in which the rest of the line runs is not known. */
const MOVES = /^(cd([./].*)?|chdir|pushd|popd|builtin|sl|(set|push|pop)-location|[a-z]:)$/i;
const PREVIEWED = /^(find|git (branch|describe|diff|ls-files|merge-base|rev-parse)) /;
/** These pass on some of the lines of their input, each whole. A tab follows each word. */
const FILTER = /^(sort\t(-[ru]+\t)?|(head|tail)\t(-\d+\t|-n\t\d+\t)?|grep\t(-[viEF]+\t)*[^-\t][^\t]*\t)$/;

export function assign(
  state: ShellState,
  name: string,
  value: string | undefined,
  shell: string,
): ShellState {
  if (!(shell === "zsh" ? OWN_ZSH_VARIABLE : OWN_VARIABLE).test(name) || name in process.env)
    throw new NeedsApproval(`Setting ${quote(name)} may change what later commands do.`);
  return { ...state, variables: new Map([...state.variables, [name, value]]) };
}

export function changeFolder(
  state: ShellState,
  args: Argument[],
  around: Surroundings,
): { passed: ShellState[]; mayFail: boolean } {
  const given = hasUnixPaths(around.shell) ? withDriveLetter(certain(args[0])) : certain(args[0]);
  // This only ends the line if it fails, as `&&` does in other shells.
  const stops =
    around.shell === "powershell" &&
    args
      .slice(1)
      .map(({ value }) => value)
      .join(" ") === "-ErrorAction Stop";
  const isSearched = Boolean(process.env.CDPATH) && !/^(\/|\.\.?(\/|$))/.test(given);
  if ((args.length !== 1 && !stops) || /^([-+]|$)/.test(given) || isSearched)
    throw new NeedsApproval("Where it goes is only known when it runs.");
  (isPosix(around.shell) ? requirePath : requireWindowsPath)(around, given, "list");
  // Shells take `..` from the name first, and from the disk if that leads nowhere.
  const [named, real] = [path.resolve(state.folder, given), locate(around.cwd, given)];
  const folders = locate("/", named) === real ? [named] : [named, real];
  for (const folder of folders) requirePath(around, folder, "list");
  const mayFail =
    !folders.every(canEnter) || !canEnter(path.isAbsolute(given) ? given : `${around.cwd}/${given}`);
  return { passed: folders.map((folder) => ({ ...state, folder })), mayFail };
}

function canEnter(folder: string): boolean {
  try {
    accessSync(`${folder}/`, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** Passes a command that only reads, or that starts with one of `prefixes`. */
export async function judgeCommand(
  assigned: [name: string, value: Argument][],
  words: Argument[],
  around: Surroundings,
  prefixes: string[][],
  input: Output | undefined,
  laterCut: Cut,
): Promise<Output | undefined> {
  const name = certain(words[0]);
  const args = words.slice(1);
  const settings = assigned
    .map(([key, { value, kind }]): Argument => ({ value: `${key}=${value}`, kind }))
    .filter(({ value, kind }) => kind || !HARMLESS_SETTING.test(value));
  if (MOVES.test(name)) throw new NeedsApproval("Where it goes is only known when it runs.");
  try {
    if (name === "xargs" && isPosix(around.shell)) {
      requireGenuine(name, around);
      await beyondPrefixes(() => judgeXargs(args, around, input));
    } else await judgeProgram(name, args, around);
    await requireKeysHidden(around, worstOf(laterCut, cutBy(words.map(({ value }) => value).join(" "))));
    if (settings[0]) throw new NotReadOnly(`${quote(settings[0].value)} may change what it does.`);
  } catch (error) {
    if (!(error instanceof NotReadOnly)) throw error;
    return void requireRemembered([...settings, ...words], settings.length, error.message, around, prefixes);
  }
  const values = args.map(({ value }) => value);
  if (FILTER.test(`${[name, ...values].join("\t")}\t`)) return input;
  const isRepeatable =
    assigned.length === 0 && !args.some(({ kind }) => kind) && PREVIEWED.test(`${name} ${values.join(" ")} `);
  return isRepeatable && !values.includes("-exec") ? () => preview(around, name, values) : undefined;
}

function requireRemembered(
  command: Argument[],
  name: number,
  why: string,
  around: Surroundings,
  prefixes: string[][],
): void {
  const isCovered = prefixes.some((prefix) => covers(prefix, command));
  try {
    if (!rootOf(around.bounds.workspace, around.cwd))
      throw new NeedsApproval("It runs outside the workspace.");
    requireHarmlessArguments(command, name, around);
  } catch (error) {
    if (isCovered || !(error instanceof NeedsApproval)) throw error;
    throw new NeedsApproval(`${why} ${error.message}`);
  }
  if (isCovered) return;
  const suggestion = suggestPrefix(command, name);
  throw suggestion ? new Unremembered(why, command, suggestion) : new NeedsApproval(why);
}
