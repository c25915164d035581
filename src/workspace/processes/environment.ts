import * as path from "node:path";
import { isFile } from "../files";

export const KEY_VARIABLES = ["TALLY_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY"];

/** The environment of every process that Tally starts: no model key, and nothing that waits for a person. */
export function childEnvironment(holdsSecret: (value: string) => boolean = () => false): NodeJS.ProcessEnv {
  const dropped = new Set([
    ...KEY_VARIABLES,
    "ANTHROPIC_CUSTOM_HEADERS",
    "OPENAI_CUSTOM_HEADERS",
    "ELECTRON_RUN_AS_NODE",
  ]);
  const kept = Object.entries(process.env).filter(
    ([name, value = ""]) => !dropped.has(name.toUpperCase()) && !holdsSecret(value),
  );
  return {
    ...Object.fromEntries(kept),
    PAGER: "cat",
    GIT_PAGER: "cat",
    GIT_EDITOR: "true",
    GIT_SEQUENCE_EDITOR: "true",
    // Other programs give up when their editor fails, where one that succeeds would save the text as it is.
    EDITOR: "false",
    VISUAL: "false",
    GIT_TERMINAL_PROMPT: "0",
    NO_COLOR: "1",
  };
}

/** Relative entries of PATH are skipped: they would find a repository's own files. */
export function findProgram(
  name: string,
  platform = process.platform,
  folders = process.env.PATH ?? "",
): string | undefined {
  const file = platform === "win32" ? `${name}.exe` : name;
  return folders
    .split(path.delimiter)
    .filter((folder) => path.isAbsolute(folder))
    .map((folder) => path.join(folder, file))
    .find(isFile);
}

/** By its full path, as Windows looks for a bare name in the working directory first. */
export function windowsProgram(name: "cmd" | "powershell" | "taskkill"): string {
  const folder = name === "powershell" ? ["WindowsPowerShell", "v1.0"] : [];
  return path.join(process.env.SystemRoot ?? "C:\\Windows", "System32", ...folder, `${name}.exe`);
}
