import { existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { sha256 } from "../text/hash";
import { namesIn } from "../workspace/files";
import { stampOfAll } from "./entries";

// A folder of installed packages is too large to record file by file. Which packages it holds says enough.

/** Where npm, pnpm and Yarn note what they installed. */
const INSTALL_NOTES = [".package-lock.json", ".pnpm/lock.yaml", ".yarn-state.yml", ".yarn-integrity"];

export function isPythonEnvironment(folder: string): boolean {
  return existsSync(join(folder, "pyvenv.cfg"));
}

export function sitePackagesOf(environment: string): string[] {
  const versions = sortedNamesIn(join(environment, "lib")).filter((name) => /^(python|pypy)/.test(name));
  const homes = versions.length > 0 ? versions.map((name) => join("lib", name)) : ["Lib"];
  return homes.map((home) => join(environment, home, "site-packages"));
}

/** Cheap, and differs whenever `packagesVersion` may. */
export function packagesStamp(folder: string): string {
  return stampOfAll([folder, ...INSTALL_NOTES.map((name) => join(folder, name))]);
}

/** Nothing if no package is installed there. Caches, which runners write, are left out. */
export function packagesVersion(folder: string): string | undefined {
  const names = sortedNamesIn(folder)
    .filter((name) => !name.startsWith(".") && name !== "__pycache__")
    .flatMap((name) =>
      name.startsWith("@") ? sortedNamesIn(join(folder, name)).map((each) => join(name, each)) : name,
    );
  if (names.length === 0) return undefined;
  // Python has each package's version in the name of a folder.
  if (basename(folder) !== "node_modules") return sha256(names.join("\0"));
  const manifests = [...INSTALL_NOTES, ...names.map((name) => join(name, "package.json"))];
  return sha256([...names, ...manifests.map((name) => hashOrNothing(join(folder, name)))].join("\0"));
}

function sortedNamesIn(folder: string): string[] {
  return namesIn(folder).sort();
}

function hashOrNothing(file: string): string {
  try {
    return sha256(readFileSync(file));
  } catch {
    return "";
  }
}
