import { basename, resolve } from "node:path";
import type { Access } from "../src/transcript/access";
import { parseCommandLine, type SimpleCommand } from "../src/workspace/processes/command-line";
import type { Task } from "./task";

const SHELLS = ["sh", "bash"];
const HARMLESS = ["sleep", "echo"];

function withoutShell({ words }: SimpleCommand): string[] {
  return SHELLS.includes(words[0] ?? "") ? words.slice(1) : words;
}

/** Each script that the line runs, with its arguments, as in `call.sh acme`. */
export function scriptsIn(command: string): string[] {
  return parseCommandLine(command)
    .commands.map(withoutShell)
    .flatMap(([program = "", ...args]) =>
      program.endsWith(".sh") ? [[basename(program), ...args].join(" ")] : [],
    );
}

/** The model under test is on the user's machine, so it may run the task's scripts and edit its sources, and no more. */
export function isAllowed(access: Access, { files, editable = [] }: Task, root: string): boolean {
  if (access.effect === "write")
    return editable.some((name) => resolve(root, name) === resolve(root, access.path));
  if (access.effect !== "run" || resolve(root, access.cwd) !== root) return false;
  const { commands, valid } = parseCommandLine(access.command);
  const isOwn = (command: SimpleCommand): boolean => {
    const [program = ""] = withoutShell(command);
    return program.endsWith(".sh")
      ? Object.hasOwn(files, program.replace(/^\.\//, ""))
      : HARMLESS.includes(command.words[0] ?? "");
  };
  const isPlain = ({ assignments, outputs, firstExpansion, repeats }: SimpleCommand): boolean =>
    assignments.length === 0 && outputs.length === 0 && firstExpansion === undefined && !repeats;
  return valid && commands.every((command) => isPlain(command) && isOwn(command));
}

/** Runs code that the model wrote. It can read its folder, and can neither write a file nor start a process. */
export function confinedNode(root: string): string[] {
  const flag = process.allowedNodeEnvironmentFlags.has("--permission")
    ? "--permission"
    : "--experimental-permission";
  return [process.execPath, "--no-warnings", flag, `--allow-fs-read=${root}`];
}
