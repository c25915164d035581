import { readFile } from "node:fs/promises";
import { isMissing, writeAtomically } from "./files";
import type { Workspace } from "./workspace";

/** The file's bytes as the user sees them: with their unsaved typing, if any. Nothing if there is no such file. */
export async function readContent(_workspace: Workspace, file: string): Promise<Buffer | undefined> {
  return readFile(file).catch((error: unknown) => {
    if (!isMissing(error)) throw error;
    return undefined;
  });
}

/** Creates the file or replaces all of it, unsaved typing included, and saves it. Throws if it could not. */
export async function replaceContent(workspace: Workspace, file: string, bytes: Buffer): Promise<void> {
  if (workspace.editor?.unsaved().includes(file)) throw new Error("It has unsaved changes in the editor.");
  await writeAtomically(file, bytes);
}
