import { join } from "node:path";
import { findProgram } from "../system/programs";
import { ensureCondaPackage } from "./conda";

const PACKAGES = {
  zsh: "zsh",
  pwsh: "powershell",
  ...(process.platform === "linux" && { setfattr: "attr" }),
};

/** The folders to add to PATH so that it has zsh and PowerShell, and on Linux setfattr and getfattr. */
export async function ensureShells(): Promise<string[]> {
  if (process.platform === "win32") throw new Error("zsh has no Windows build. Run this command under WSL.");
  const folders = [];
  for (const [program, name] of Object.entries(PACKAGES)) {
    if (!findProgram([program])) folders.push(join(await ensureCondaPackage(name, name), "bin"));
  }
  return folders;
}
