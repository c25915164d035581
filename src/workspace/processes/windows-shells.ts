import { lstatSync } from "node:fs";
import * as path from "node:path";
import { isFile } from "../files";
import { isWithin } from "../workspace";
import { findProgram } from "./environment";

/** Git for Windows leaves its bash off PATH. The one in `bin` sets up PATH for the Unix programs beside it. */
export function findGitBash(): string | undefined {
  const { env } = process;
  // PATH names Git's `cmd`, `bin` or `mingw64/bin`.
  const besideGit = foldersOnPath()
    .filter((folder) => isFile(path.join(folder, "git.exe")))
    .flatMap((folder) => [path.join(folder, ".."), path.join(folder, "..", "..")]);
  const usual = [
    ...[env.ProgramW6432, env.ProgramFiles, env["ProgramFiles(x86)"]].map((folder) => under(folder, "Git")),
    under(env.LOCALAPPDATA, "Programs/Git"),
    under(env.USERPROFILE, "scoop/apps/git/current"),
  ];
  // Cygwin has a git and a bash too, but no `cmd` folder.
  return [...besideGit, ...usual.flat()]
    .filter((top) => isFile(path.join(top, "cmd", "git.exe")))
    .map((top) => path.join(top, "bin", "bash.exe"))
    .find(isFile);
}

/** The bash in Windows' own folders leads into WSL, which is another machine. */
export function findOutsideWsl(name: string): string | undefined {
  const windows = process.env.SystemRoot ?? "C:\\Windows";
  const folders = foldersOnPath().filter(
    (folder) => !isWithin(windows, folder) && path.basename(folder).toLowerCase() !== "windowsapps",
  );
  return findProgram(name, "win32", folders.join(path.delimiter));
}

export function findPwsh(): string | undefined {
  const store = under(process.env.LOCALAPPDATA, "Microsoft/WindowsApps");
  const aliases = [...foldersOnPath(), ...store].filter(
    (folder) => path.basename(folder).toLowerCase() === "windowsapps",
  );
  return findProgram("pwsh", "win32") ?? aliases.map((folder) => path.join(folder, "pwsh.exe")).find(isEntry);
}

/** The Store's programs are app execution aliases, which Windows can start but `stat` cannot follow. */
function isEntry(file: string): boolean {
  try {
    return !lstatSync(file).isDirectory();
  } catch {
    return false;
  }
}

function foldersOnPath(): string[] {
  return (process.env.PATH ?? "").split(path.delimiter).filter((folder) => path.isAbsolute(folder));
}

function under(folder: string | undefined, name: string): string[] {
  return folder && path.isAbsolute(folder) ? [path.join(folder, name)] : [];
}
