import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import { readReports } from "../runners/junit";
import { createSieve, type Sifted } from "../runners/sieve";
import { summarize } from "../runners/summarize";
import { shortHash } from "../text/hash";
import type { CheckRun, RunEvidence } from "../transcript/facts";
import { createControlStripper } from "../workspace/output/controls";
import { displayPath, isWithin, throughLinks, type Workspace } from "../workspace/workspace";
import { mayBeCheck, type Site, titleOf, withoutWrappers } from "./line";
import { isNamedLikeTests, isUsualCheck, onlyInspects, runsNoTests } from "./names";
import { judge } from "./result";
import { isIdle, lacksScript, scopeOf } from "./scope";
import type { Part } from "./trace/part";

/** A run of a check, but for when it was and what content it had. */
export type Observed = Omit<CheckRun, "startedAt" | "endedAt" | "content" | "mixed">;

export interface Reading {
  workspace: Workspace;
  /** No earlier than this, the parts began. */
  since: number;
  lineFailed: boolean;
  /** The tests that are failing in the chat. */
  failingTests: string[];
  /** The earlier parts of the line that prepared for its checks. The function adds to it. */
  setup: Set<string>;
  isCheck(check: { command: string; cwd: string }): boolean;
  redact(text: string): string;
}

/** What `timeout` exits with when the time is up. */
const TIME_IS_UP = 124;
/** File times come from a clock that may be this far behind. */
const CLOCK_LAG_MS = 20;
const MOST_READ_BYTES = 8 * 1024 * 1024;
const ALWAYS_SUMS_UP = ["pytest", "unittest", "mocha", "jest", "vitest", "rspec"];
const NOTHING: Sifted = { lines: [], hasPassed: () => false, namesPasses: false };

/** For each part, the run of a check that it was, if it was one. */
export async function readParts(parts: Part[], reading: Reading): Promise<(Observed | undefined)[]> {
  const runs = [];
  const candidates = parts.filter(({ site }) => site.role === "program" && mayBeCheck(site));
  for (const part of parts) {
    // A report cannot be told from another that was written in the same time.
    const isAlone = candidates.every(
      (other) => other === part || (other.site.isCheck && runsNoTests(other.site.words)),
    );
    const sifted = candidates.includes(part) ? await outputOf(part, parts, isAlone, reading.since) : NOTHING;
    const run = runOf(part, sifted, reading);
    runs.push(run);
    if (isWork(part.site, run)) reading.setup.add(part.site.text);
  }
  return runs;
}

/** Whether it may have had an effect on later checks that no scan sees, as a build or an installer has. */
export function isWork(site: Site, run: Observed | undefined): boolean {
  return (
    site.mayWrite && (run ? run.kind === "other" && !onlyInspects(site.words) : !site.command.pipeline?.stage)
  );
}

async function outputOf(part: Part, parts: Part[], isAlone: boolean, since: number): Promise<Sifted> {
  const { site, cwd, tap, output } = part;
  const heard = [tap?.output.end(), await redirected(part, parts, since), output?.end()].filter(
    (each) => !!each,
  );
  const outcomes = heard.map(({ lines }) => summarize(lines)?.outcome);
  const best =
    heard[outcomes.findIndex((each) => each && each !== "unfinished")] ??
    heard[outcomes.indexOf("unfinished")] ??
    heard.find(({ showsProgress, wasMisused }) => showsProgress || wasMisused) ??
    NOTHING;
  const summary = summarize(best.lines);
  if (!cwd || !isAlone || summary?.passed !== undefined || summary?.runner === "go") return best;
  const lines = await readReports(cwd, site.words, since - CLOCK_LAG_MS);
  const outcome = summarize(lines)?.outcome;
  return outcome && (outcome === "failed" || summary?.outcome !== "failed") ? { ...NOTHING, lines } : best;
}

/** The end of the file that its output was sent to, if nothing else can have written that. */
async function redirected({ site, cwd }: Part, parts: Part[], since: number): Promise<Sifted | undefined> {
  const [target] = site.command.outputs;
  const writers = parts.filter((other) => other.site.command.outputs.includes(target ?? ""));
  if (!target || !cwd || writers.length > 1 || !/[^>]>[^>]/.test(site.text) || site.text.includes(">>"))
    return undefined;
  const file = resolve(cwd, target);
  const [sieve, strip] = [createSieve(), createControlStripper()];
  try {
    const stats = await stat(file);
    if (!stats.isFile() || stats.size === 0 || stats.mtimeMs < since - CLOCK_LAG_MS) return undefined;
    const range = { start: Math.max(stats.size - MOST_READ_BYTES, 0), end: stats.size - 1 };
    for await (const text of createReadStream(file, { encoding: "utf8", ...range }))
      sieve.add(strip(text as string));
    return sieve.end();
  } catch {
    return undefined;
  }
}

function runOf(part: Part, sifted: Sifted, reading: Reading): Observed | undefined {
  const { site } = part;
  const exit = site.isOpaque && part.exit === 0 ? undefined : part.exit;
  if (!mayBeCheck(site)) return undefined;
  const words = part.words ? withoutWrappers({ words: part.words, assignments: [] }).words : site.words;
  const invocation = { words, assignments: site.assignments };
  const command = reading.redact(site.role === "program" ? titleOf(invocation, site.input) : site.title);
  const cwd = folderOf(part, reading.workspace);
  const lines = sifted.lines.map((line) => reading.redact(line));
  const summary = summarize(lines);
  // Without its status, all that can be known of an unnamed program is that its tests failed.
  const speaks =
    summary?.outcome === "failed" ||
    (summary?.kind === "tests" && (part.exit !== undefined || part.wasKilled));
  if (!site.isCheck && !speaks && !reading.isCheck({ command, cwd })) return undefined;
  // A slip of a name or a flag is no failure of the code.
  const ranNothing = !summary?.passed && !summary?.failures.length;
  if (exit && ranNothing && (sifted.wasMisused || lacksScript(words, part.cwd))) return undefined;

  const scope = site.role === "program" && !site.input ? scopeOf(invocation, part.cwd) : undefined;
  const hasDied =
    !summary &&
    scope?.some(
      ({ tool, mayBeQuiet }) =>
        ALWAYS_SUMS_UP.includes(tool) && (sifted.showsProgress || (!mayBeQuiet && wasHeard(part))),
    );
  const evidence: RunEvidence = {
    summary: lines,
    ending:
      endingOf(part, words) ??
      (hasDied || (sifted.gaveUp && summary?.outcome === "failed") ? "unfinished" : undefined),
    negated: (site.role === "assertion" && site.command.pipeline?.isNegated) || undefined,
    lineFailed: (exit === undefined && reading.lineFailed) || undefined,
  };
  const isNamed = site.name !== undefined || isUsualCheck(words) || isNamedLikeTests(words);
  const hasTests = summary ? summary.kind === "tests" : isNamed && !runsNoTests(words);
  const setup = [...reading.setup].filter((text) => text !== site.text);
  const sourced = setup.filter((text) => /^(source|\.)\s/.test(text));
  return {
    ...{ command, cwd, name: site.name, exit, evidence, ...judge(exit, evidence) },
    kind: site.role === "assertion" ? "assertion" : hasTests ? "tests" : "other",
    mended: sifted.namesPasses ? reading.failingTests.filter((name) => sifted.hasPassed(name)) : undefined,
    scope,
    sourced: sourced.length > 0 ? sourced.map((text) => reading.redact(text)) : undefined,
    setup: setup.length > 0 ? shortHash(setup.join("\n")) : undefined,
  };
}

/** Whether Tally saw all that it printed. */
function wasHeard({ site: { command }, output, tap }: Part): boolean {
  return !command.isRedirected && !command.isCaptured && !!(command.pipedInto === undefined ? output : tap);
}

function endingOf({ site, exit, wasKilled, tap, cwd }: Part, words: string[]): RunEvidence["ending"] {
  if (wasKilled || (exit === TIME_IS_UP && site.command.words.includes("timeout"))) return "timed out";
  if (isIdle(words, cwd)) return "idle";
  return tap?.wasCut ? "cut" : undefined;
}

/** The shell gives its folder as it was entered, which may be through a link. */
function folderOf({ cwd }: Part, workspace: Workspace): string {
  if (!cwd) return "(unknown)";
  const [root] = workspace.roots;
  if (isWithin(root, cwd)) return displayPath(workspace, cwd);
  return displayPath({ ...workspace, roots: [throughLinks(root)] }, throughLinks(cwd));
}
