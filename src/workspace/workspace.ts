import { realpathSync } from "node:fs";
import { stat } from "node:fs/promises";
import { homedir } from "node:os";
import * as path from "node:path";
import type { TextFormat } from "./encoding";
import { onSameDrive } from "./windows-paths";

export interface ErrorReport {
  path: string;
  /** Tells one error from another as lines move. It is never shown to the model. */
  identity: string;
}

export interface Diagnostic {
  /** From 1. */
  line: number;
  severity: "error" | "warning";
  message: string;
}

/** A document as it was when it was asked for. */
export interface OpenDocument {
  text: string;
  format: TextFormat;
  isDirty: boolean;
  /** Whether the file, whose text is `saved`, has a change that the unsaved buffer never got. */
  isBehind(saved: string): boolean;
  /** It is the one that the user's keys go to. */
  isInFront: boolean;
  /** Changes it in one undo step and saves it with no formatter, or throws. */
  replace(text: string, signal?: AbortSignal): Promise<void>;
  /** Waits a little for it to follow a write to its file. */
  reloaded(signal?: AbortSignal): Promise<void>;
}

/** What only an editor knows. Paths are absolute. */
export interface EditorSenses {
  active(): { path: string; lines?: [number, number] } | undefined;
  unsaved(): string[];
  document(file: string): OpenDocument | undefined;
  errors(): ErrorReport[];
  /** Runs `change`, and waits a little for what a language server newly finds, if one watches the file. */
  diagnose(file: string, change: () => Promise<void>, signal: AbortSignal): Promise<Diagnostic[]>;
  /** When a language server last reported on the file. */
  checkedAt(file: string): number | undefined;
  /** When the user last saved the file. */
  savedAt(file: string): number | undefined;
}

export interface Workspace {
  /** Absolute, with links resolved. The first is the working directory. */
  roots: [string, ...string[]];
  trusted: boolean;
  editor?: EditorSenses;
  /** The path of the editor's own ripgrep. */
  ripgrep?: string;
}

export function isWithin(folder: string, file: string): boolean {
  const relative = path.relative(folder, file);
  return relative !== ".." && !relative.startsWith(`..${path.sep}`) && !path.isAbsolute(relative);
}

/** The folders above it, the nearest first. */
export function ancestorsOf(file: string): string[] {
  const above = path.dirname(file);
  return above === file ? [] : [above, ...ancestorsOf(above)];
}

export function rootOf({ roots }: Workspace, file: string): string | undefined {
  return roots.find((root) => isWithin(root, file));
}

/** The absolute path that `given` leads to through any links, whether or not it exists yet. */
export function resolvePath({ roots }: Workspace, given: string): string {
  const expanded = /^~(?=$|[\\/])/.test(given) ? homedir() + given.slice(1) : given;
  return throughLinks(path.resolve(roots[0], expanded));
}

export function throughLinks(file: string): string {
  try {
    return onSameDrive(file, realpathSync.native(file), realpathSync.native);
  } catch {
    const parent = path.dirname(file);
    return parent === file ? file : path.join(throughLinks(parent), path.basename(file));
  }
}

/** Also when one names a mapped drive, and the other its share, as git does. */
export function isSamePlace(one: string, other: string): boolean {
  try {
    return realpathSync.native(one) === realpathSync.native(other);
  } catch {
    return false;
  }
}

/** The name that the model and the transcript use: relative inside the working directory, else absolute. */
export function displayPath({ roots }: Workspace, file: string): string {
  if (!isWithin(roots[0], file)) return file;
  // A folder that is really named ~ must not be read back as the home folder.
  return slashed(path.relative(roots[0], file)).replace(/^~(?=$|[\\/])/, "./~") || ".";
}

export function slashed(relative: string): string {
  return relative.replaceAll(path.sep, "/");
}

export function abbreviateHome(folder: string): string {
  const home = homedir();
  return home.length > 1 && isWithin(home, folder) ? `~${folder.slice(home.length)}` : folder;
}

/** The file that `given` names, from the first root that has it. Nothing outside the roots is found. */
export async function fileInRoots(workspace: Workspace, given: string): Promise<string | undefined> {
  for (const root of workspace.roots) {
    const file = path.resolve(root, given);
    // Checked before the disk is asked: on Windows, merely looking at a network path signs in to its server.
    if (!rootOf(workspace, file)) continue;
    const real = throughLinks(file);
    if (rootOf(workspace, real) && (await stat(real).catch(() => undefined))?.isFile()) return file;
  }
  return undefined;
}
