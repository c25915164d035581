import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { findProgram } from "../system/programs";
import { ensureCondaPackage } from "./conda";

/** The folders to put first on PATH so that it has Go, and a Python with pytest. */
export async function ensureLanguages(env: NodeJS.ProcessEnv): Promise<string[]> {
  if (process.platform === "win32")
    throw new Error("These tests need a POSIX shell. Run this command under WSL.");
  const hasPytest = spawnSync("python3", ["-c", "import pytest"], { env }).status === 0;
  const prefixes = [
    hasPytest ? [] : await ensureCondaPackage("pytest", "pytest"),
    findProgram(["go"]) ? [] : await ensureCondaPackage("go", "go-nocgo"),
  ];
  return prefixes.flat().map((prefix) => join(prefix, "bin"));
}
