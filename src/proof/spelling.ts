import { OLD_POWERSHELL } from "../transcript/readings";

/**
 * A command in bash's quoting, run from `folder` after `setup`, as the shell that the status names would write it.
 * Nothing if that shell has no sure way to say it.
 */
export function spell(
  shell: string,
  command: string,
  folder = ".",
  setup: string[] = [],
): string | undefined {
  const entering = (line: string): string[] => (folder === "." ? [] : [line]);
  if (shell !== "cmd" && !shell.startsWith("powershell"))
    return [...entering(`cd '${folder}'`), ...setup, command].join(" && ");
  // Neither takes a variable before a command, or bash's way of putting a quote in quotes.
  if (/^\w+=|'\\''/.test(command)) return undefined;
  if (shell === "cmd") {
    if (setup.length > 0 || /["%]/.test(command)) return undefined;
    return [...entering(`cd "${folder}"`), forCmd(command.replaceAll("'", '"'))].join(" && ");
  }
  // PowerShell takes a quoted program for a string.
  const called = command.replace(/^'/, "& '");
  if (shell !== OLD_POWERSHELL) return [...entering(`cd "${folder}"`), ...setup, called].join(" && ");
  if (setup.length > 0) return undefined;
  return [...entering(`cd "${folder}" -ErrorAction Stop`), called].join("; ");
}

/** cmd takes a slash in a program's path for the start of an option. */
export function forCmd(command: string): string {
  return command.replace(/^("[^"]*"|\S+)/, (program) => program.replaceAll("/", "\\"));
}
