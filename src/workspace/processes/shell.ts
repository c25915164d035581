import { hasUnixPaths } from "../windows-paths";
import { findProgram, windowsProgram } from "./environment";
import { findGitBash, findOutsideWsl, findPwsh } from "./windows-shells";

export interface Shell {
  name: "bash" | "sh" | "zsh" | "powershell" | "cmd";
  program: string;
  /** It is the PowerShell that comes with Windows. */
  isOld?: boolean;
  /** A program and its first arguments, which start the shell in other surroundings. */
  wrapper?: string[];
  /** The process that adopts orphans there, if it is not the usual one. */
  adopter?: number;
}

export const SHELL_CHOICES = ["auto", "bash", "zsh", "powershell", "cmd"] as const;
export type ShellChoice = (typeof SHELL_CHOICES)[number];

const found = new Map<string, Shell>();

/** `auto` is bash rather than the user's login shell: it is what models write, and what Tally can parse. */
export function currentShell(choice: ShellChoice = "auto"): Shell {
  const key = `${choice} ${process.env.PATH}`;
  const shell = found.get(key) ?? findShell(choice, process.platform);
  found.set(key, shell);
  return shell;
}

export function findShell(choice: ShellChoice, platform: NodeJS.Platform): Shell {
  const name = choice === "auto" ? "bash" : choice;
  const program = platform === "win32" ? undefined : findProgram(name === "powershell" ? "pwsh" : name);
  const shell = platform === "win32" ? findOnWindows(choice) : program && { name, program };
  if (shell) return shell;
  if (choice === "auto") return { name: "sh", program: "/bin/sh" };
  const cause = name === "cmd" ? "is part of Windows only" : "was not found on PATH";
  throw new Error(
    `The shell ${name} ${cause}. Choose another with the setting tally.shell, or with --shell.`,
  );
}

function findOnWindows(choice: ShellChoice): Shell | undefined {
  if (choice === "cmd") return { name: "cmd", program: windowsProgram("cmd") };
  const bash = (choice === "auto" || choice === "bash") && findGitBash();
  if (bash) return { name: "bash", program: bash };
  if (choice === "bash" || choice === "zsh") {
    const program = findOutsideWsl(choice);
    return program ? { name: choice, program } : undefined;
  }
  const pwsh = findPwsh();
  if (pwsh) return { name: "powershell", program: pwsh };
  return { name: "powershell", program: windowsProgram("powershell"), isOld: true };
}

/** Progress records would come out as XML, and text that the console's code page lacks as question marks. */
const POWERSHELL_BEFORE =
  "$ProgressPreference = 'SilentlyContinue'; " +
  "try { $OutputEncoding = [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false) } catch {}";
/**
 * PowerShell itself exits with 1 for any failure, a program's code of 3 too. Windows PowerShell also clears
 * `$?` when a program that succeeds writes to a redirected stderr.
 */
const POWERSHELL_AFTER = [
  "if ($tallySucceeded) { exit 0 }",
  "if ($LASTEXITCODE) { exit $LASTEXITCODE }",
  "if ($Error.Count -and $Error[0].FullyQualifiedErrorId -like 'NativeCommandError*') { exit 0 }",
  "exit 1",
].join("\n");

/** PowerShell keeps the exit code of the last program, whatever cmdlets follow. The `;` keeps an unfinished line an error. */
function powerShellEnding(token: string | undefined): string {
  const mark = `[Console]::Out.Write("\`0${token}\`0last\`0$LASTEXITCODE\`0${token}.\`0")`;
  return [";$tallySucceeded = $?", ...(token ? [mark] : []), POWERSHELL_AFTER].join("\n");
}

export const POWERSHELL_FLAGS = ["-NoLogo", "-NoProfile", "-NonInteractive", "-Command"];

/** Windows PowerShell runs no script by default, and `npm` is one. This is the policy that `pwsh` comes with. */
const LOCAL_SCRIPTS = ["-ExecutionPolicy", "RemoteSigned"];
const LINE_VARIABLE = "TALLY_LINE";

/** The arguments and variables that run `source` with no startup files. `verbatim` ones must not be quoted again. */
export function argumentsFor(
  shell: Shell,
  source: string,
  markToken?: string,
  platform = process.platform,
): { args: string[]; verbatim?: boolean; variables?: NodeJS.ProcessEnv } {
  if (!hasUnixPaths(shell.name, platform)) return argumentsHolding(shell, source, markToken);
  // Git's bash splits Windows' command line by rules of its own, under which backslashes can be lost. It would
  // then run another line than the one that was judged.
  return {
    ...argumentsHolding(shell, `eval "unset ${LINE_VARIABLE}; $${LINE_VARIABLE}"`),
    variables: { [LINE_VARIABLE]: source },
  };
}

function argumentsHolding(
  { name, isOld }: Shell,
  line: string,
  markToken?: string,
): { args: string[]; verbatim?: boolean } {
  switch (name) {
    case "bash":
      // Over SSH, bash reads ~/.bashrc even for -c.
      return { args: ["--norc", "-c", "--", line] };
    case "sh":
      return { args: ["-c", "--", line] };
    case "zsh":
      return { args: ["-f", "-c", "--", line] };
    case "powershell":
      return {
        args: [
          ...(isOld ? LOCAL_SCRIPTS : []),
          ...POWERSHELL_FLAGS,
          `${POWERSHELL_BEFORE}\n${line}\n\n${powerShellEnding(markToken)}`,
        ],
      };
    case "cmd":
      // With /s, cmd drops the outer quotes and leaves all between them alone.
      return { args: ["/d", "/s", "/c", `"${line}"`], verbatim: true };
  }
}

/** Why the shell would not run the whole of `line`, if it would not. */
export function whyUnfit({ name }: Shell, line: string, platform: NodeJS.Platform): string | undefined {
  if (line.includes("\0")) return "A command cannot hold a NUL character.";
  if (name === "cmd" && /[\r\n]/.test(line)) return "cmd would run only the first line of this command.";
  const [size, most] =
    platform === "win32" ? [line.length, name === "cmd" ? 8000 : 30_000] : [Buffer.byteLength(line), 130_000];
  return size > most ? `The command is too long for ${name}: ${size} against a limit of ${most}.` : undefined;
}
