import { readFile, stat } from "node:fs/promises";
import type { WorkFile } from "../../facts/work";
import { changesToChecks, mayDefineChecks } from "../../proof/check-settings";
import { isCode, isExpectedOutput, mayHoldTests } from "../../proof/file-kinds";
import { projectChecks } from "../../proof/project";
import { addsExit, compareTests, mayLoseTests, type Versions } from "../../proof/weakening";
import { type LineCounts, MOST_FILES } from "../../status/receipt";
import type { Weakening } from "../../transcript/proof";
import type { Reading } from "../../transcript/readings";
import { createKeys } from "../../transcript/secrets";
import { decodeText } from "../../workspace/encoding";
import { currentShell } from "../../workspace/processes/shell";
import type { Session } from "../session";
import type { AgentSettings } from "../settings";
import { loadVersion } from "../writes/snapshots";

const MOST_BYTES = 2 * 1024 * 1024;
const MOST_ITEMS = 200;
const DIFFS_MS = 1000;

/** The versions of the files that the tests were last read from. */
const lastRead = new WeakMap<Session, string>();
const exits = new WeakMap<WorkFile, { version?: string; isAdded: boolean }>();

/** Nothing once the work has changed a file, as it must not choose what it is judged by. */
export function readProject(
  { host: { workspace }, state: { facts }, brokenRules }: Session,
  { shell }: AgentSettings,
): Reading[] {
  if (facts.readings.project && facts.work.changed().length > 0) return [];
  const declaredChecks = facts.counters.rules().checks;
  // The file may require checks that cannot be read.
  const isUnknown = !workspace.trusted || (brokenRules && declaredChecks.length === 0);
  const checks = isUnknown
    ? []
    : projectChecks({ workspace, declaredChecks, shell: currentShell(shell), isCheck: () => false });
  return [{ kind: "project", checks }];
}

/** Nothing unless a file that bears on the tests has changed since the last reading. */
export async function readTestChanges(session: Session): Promise<Reading[]> {
  const { work, readings } = session.state.facts;
  const checks = readings.project?.checks ?? [];
  const files = work
    .changed()
    .filter(({ path }) => mayHoldTests(path) || isExpectedOutput(path) || mayDefineChecks(path, checks));
  const exitsEarly = await hasNewExit(session);
  const state = JSON.stringify([exitsEarly, files.map(({ path, was, is }) => [path, was, is])]);
  if (lastRead.get(session) === state || (files.length === 0 && !exitsEarly && !readings.tests)) return [];
  lastRead.set(session, state);

  const [read, unread]: [Versions[], string[]] = [[], []];
  for (const file of files) {
    const versions = await versionsOf(session, file);
    if (versions) read.push(versions);
    else if (file.was) unread.push(file.path);
  }
  const { weakened, added, renamed } = compareTests(read);
  const all: Weakening[] = [
    ...weakened,
    ...changesToChecks(read, checks),
    ...unread.map((path) => ({ path, what: "changed, and could not be compared" })),
  ];
  const keys = createKeys(session.log);
  const hidden = <Test extends { name: string }>(test: Test): Test => ({
    ...test,
    name: keys.redact(test.name),
  });
  return [
    {
      kind: "tests",
      // The files hold every agent's edits, so only the chat can say what its work has done to the tests.
      weakened: (session.parent ? [] : all)
        .slice(0, MOST_ITEMS)
        .map((each) => ({ ...each, tests: each.tests?.map((name) => keys.redact(name)) })),
      added: added.slice(0, MOST_ITEMS).map(hidden),
      renamed: renamed.slice(0, MOST_ITEMS).map(({ from, to }) => ({ from: hidden(from), to: hidden(to) })),
      mayLose: read.some(mayLoseTests) || exitsEarly || undefined,
    },
  ];
}

/** Whether the work gives some code a way to end the process, which would end a run of the tests too. */
async function hasNewExit(session: Session): Promise<boolean> {
  const sources = session.state.facts.work.changed().filter(({ path, is }) => is && isCode(path));
  for (const file of sources.slice(0, MOST_FILES)) {
    if (exits.get(file)?.version !== file.is) {
      const versions = await versionsOf(session, file);
      exits.set(file, { version: file.is, isAdded: !!versions && addsExit(versions) });
    }
    if (exits.get(file)?.isAdded) return true;
  }
  return false;
}

/** For as many files as a second allows. */
export async function countLines(session: Session): Promise<LineCounts> {
  const counts = new Map<string, { added: number; removed: number }>();
  const deadline = Date.now() + DIFFS_MS;
  for (const file of session.state.facts.work.changed().slice(0, MOST_FILES)) {
    const { diffLines } = await import("diff");
    const versions = Date.now() < deadline && (await versionsOf(session, file));
    const parts = versions && diffLines(versions.before ?? "", versions.after ?? "", { timeout: DIFFS_MS });
    const linesOf = (kind: "added" | "removed"): number =>
      (parts || []).reduce((sum, part) => sum + (part[kind] ? part.count : 0), 0);
    if (parts) counts.set(file.path, { added: linesOf("added"), removed: linesOf("removed") });
  }
  return counts;
}

/** Nothing for a file that is not text, is too large, or has no copy. */
async function versionsOf(
  { log }: Session,
  { file, path, before, is }: WorkFile,
): Promise<Versions | undefined> {
  async function textOf(bytes: Buffer | undefined): Promise<string | undefined> {
    const decoded = bytes && bytes.length <= MOST_BYTES && (await decodeText(bytes));
    if (bytes && !decoded) throw new Error("It is not text.");
    return decoded ? decoded.text : undefined;
  }
  try {
    const stats = is ? await stat(file) : undefined;
    if (stats && (!stats.isFile() || stats.size > MOST_BYTES)) return undefined;
    return {
      path,
      before: await textOf(await loadVersion(log.file, before)),
      after: await textOf(stats && (await readFile(file))),
    };
  } catch {
    return undefined;
  }
}
