import * as path from "node:path";
import { isLikelySecret } from "../../permissions/paths";
import { defuseTags } from "../../text/tags";
import { findMemoryFile } from "../../tools/remember";
import type { TranscriptLog } from "../../transcript/log";
import type { Reading } from "../../transcript/readings";
import { createKeys } from "../../transcript/secrets";
import type { Pinned } from "../../transcript/view";
import { isMissing, readTypedFile } from "../../workspace/files";
import { displayPath, rootOf, throughLinks, type Workspace } from "../../workspace/workspace";
import type { Session } from "../session";
import { importsIn, instructionFiles } from "./instruction-files";

const MAX_BYTES = 256 * 1024;
const MAX_IMPORT_DEPTH = 5;
/** The files are read at every turn, and a warning is given once for as long as it holds. */
const warned = new WeakMap<TranscriptLog, string[]>();

/** The instruction files with their imports, and the memory. A chat that has never had any logs nothing. */
export async function readInstructions({ host, log, state }: Session): Promise<Reading[]> {
  const { workspace } = host;
  const earlier = state.facts.readings.instructions?.files;
  /** Each with its file. */
  const warnings = new Map<string, string>();
  const load = async (file: string): Promise<string> => {
    requireOrdinary(workspace, file);
    return readTypedFile(file, MAX_BYTES);
  };

  async function read(source: "file" | "memory", file: string | undefined): Promise<Pinned[]> {
    if (!file) return [];
    const name = displayPath(workspace, file);
    try {
      const text = createKeys(log)
        .redact(defuseTags((await load(file)).trim()))
        .toWellFormed();
      return text ? [{ source, path: name, text }] : [];
    } catch (error) {
      const kept = earlier?.filter((each) => each.path === name) ?? [];
      const outcome = kept.length > 0 ? "The model keeps its earlier text" : "The model does not see it";
      warnings.set(`${name} cannot be read. ${(error as Error).message} ${outcome}.`, file);
      return kept;
    }
  }

  const files: Pinned[] = [];
  /** A file is sent once, however many links and imports lead to it. */
  const taken = new Set<string>();
  async function addWithImports(file: string, depth: number): Promise<void> {
    const real = throughLinks(file);
    if (taken.has(real)) return;
    taken.add(real);
    const [own] = await read("file", file);
    if (!own) return;
    files.push(own);
    if (depth === MAX_IMPORT_DEPTH) return;
    for (const each of importsIn(own.text, path.dirname(real))) await addWithImports(each, depth + 1);
  }

  if (workspace.trusted) {
    for (const file of await instructionFiles(workspace, state.facts.files.seen.keys()))
      await addWithImports(file, 0);
    files.push(...(await read("memory", findMemoryFile(workspace))));
  }
  for (const [warning, file] of warnings) {
    const stillHolds = (): Promise<boolean> =>
      load(file).then(
        () => false,
        (error) => !isMissing(error),
      );
    if (!warned.get(log)?.includes(warning)) host.onWarning?.(warning, stillHolds);
  }
  warned.set(log, [...warnings.keys()]);
  return files.length > 0 || earlier ? [{ kind: "instructions", files }] : [];
}

/** People link these files to their own notes, or import those. A clone must not use that to have any file on the disk sent. */
function requireOrdinary(workspace: Workspace, file: string): void {
  const real = throughLinks(file);
  if (
    [file, real].some(isLikelySecret) ||
    (!rootOf(workspace, real) && path.extname(real).toLowerCase() !== ".md")
  )
    throw new Error(
      "It is a link or an import that leads to a likely secret, or to a file outside the workspace that is not Markdown.",
    );
}

/** The prose that is pinned now. An import steers the agent under any name, though one of `package.json` is only data. */
export function pinnedProse({ host, state }: Session): string[] {
  const names = state.facts.readings.instructions?.files.flatMap((file) => file.path ?? []) ?? [];
  return names
    .filter((name) => /\.(md|mdc|markdown|txt)$/i.test(name))
    .map((name) => path.resolve(host.workspace.roots[0], name));
}
