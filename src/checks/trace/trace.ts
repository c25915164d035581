import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { createSieve, type Sieve } from "../../runners/sieve";
import { findProgram } from "../../workspace/processes/environment";
import { whyUnfit } from "../../workspace/processes/shell";
import type { TraceListener } from "../../workspace/processes/shell-process";
import { fromUnixFolder, hasUnixPaths } from "../../workspace/windows-paths";
import type { Line, Site } from "../line";
import { inferParts, type LineEnd } from "./infer";
import type { Part } from "./part";
import { canHold, canTrace, chooseProbes, type Probe } from "./probes";
import { needsChannel, traceScript } from "./script";

/** Follows one run of a line. */
export interface Trace extends TraceListener {
  /** The text to run. */
  script: string;
  /** The parts that have begun since the last call. */
  take(): Part[];
  /** The line is about to be killed, and the statuses that follow are not its commands' own. */
  freeze(): void;
  /** The remaining parts, with what the line's own end says about them. */
  finish(end: LineEnd): Part[];
  /** The sites that may run unseen, or after their start. */
  unseen: Site[];
  /** More commands ran than are kept. */
  isIncomplete(): boolean;
}

export interface Holding {
  /** The sites that a counter must admit each time. */
  counted: ReadonlySet<number>;
  /** A command is about to start. The line waits until it is released. `words` are missing if nothing was expanded. */
  onWait(site: Site, words: string[] | undefined): void;
}

/** Past this many, only the commands that may be checks are kept, up to twice as many. */
const MOST_PARTS = 500;
/** Git Bash does not take a further descriptor from Node. */
const HAS_CHANNEL = process.platform !== "win32";

/** The places, among the line's commands, of those that can be held before they start. */
export function holdableIn(line: Line): number[] {
  if (!HAS_CHANNEL || !canTrace(line) || line.source.length > 20_000 || line.all.length > 200) return [];
  const isPlain = (site: Site): boolean =>
    line.all.length === 1 && site.command.firstExpansion === undefined && !site.command.repeats;
  const everything = { counted: new Set(line.sites.map(({ id }) => id)), mayScan: false, mayTap: false };
  const probes = chooseProbes(line, everything);
  return line.sites.flatMap((site, index) =>
    canHold(site) && !isPlain(site) && probes.get(site.id)?.marksStart ? index : [],
  );
}

function planTrace(
  line: Line,
  source: string,
  token: string,
  holding?: Holding,
): [string, Map<number, Probe>] {
  const tee = HAS_CHANNEL && line.all.length > 1 && existsSync("/dev/fd/1") ? findProgram("tee") : undefined;
  const counted = holding?.counted ?? new Set<number>();
  const probes = chooseProbes(line, { counted, mayScan: HAS_CHANNEL && !!holding, mayTap: !!tee });
  const script = probes.size > 0 ? traceScript(line, { token, probes, tee }) : undefined;
  if (script && !whyUnfit({ name: line.shell, program: "" }, script, process.platform))
    return [script, probes];
  if (counted.size > 0) throw new Error("The line is too involved for its calls to be counted. Split it.");
  return [source, new Map<number, Probe>()];
}

/** `source` is the line as it was written. Without `holding`, it never waits for Tally. */
export function createTrace(line: Line, source: string, holding?: Holding): Trace {
  const token = `t${randomBytes(6).toString("hex")}`;
  const [script, probes] = planTrace(line, source, token, holding);
  const whole = createSieve();
  const words = new Map<number, string[]>();
  const runs = new Map<number, Part[]>();
  const taps = new Map<number, NonNullable<Part["tap"]>[]>();
  const waits = { sites: [] as Site[], onChannel: 0 };
  let [fresh, running]: [Part[], Part[]] = [[], []];
  let [count, isFrozen, isIncomplete] = [0, false, false];
  let tap: Part["tap"];
  let speaker: Sieve | undefined = probes.size === 0 ? whole : undefined;
  let lastExit: number | undefined;

  /** Output belongs to the program that is running. Of several, it is the one that writes to no pipe, if they are in step. */
  function chooseSpeaker(): void {
    const programs = running.filter(({ site }) => site.role === "program");
    const isMixed = programs.length > 1 && programs.some(({ site }) => site.command.inBackground);
    const part = programs.findLast(({ site }) => site.command.pipedInto === undefined) ?? programs.at(-1);
    speaker = part && !isMixed ? (part.output ??= createSieve()) : undefined;
  }

  function begin(site: Site, cwd: string | undefined): Part {
    const part: Part = {
      site,
      cwd,
      words: probes.get(site.id)?.isNamedByValue ? words.get(site.id) : undefined,
    };
    words.delete(site.id);
    const isKept = ++count <= MOST_PARTS || (site.role === "program" && fresh.length < 2 * MOST_PARTS);
    isIncomplete ||= !isKept;
    if (isKept) fresh.push(part);
    if (isKept) runs.set(site.id, [...(runs.get(site.id) ?? []), part]);
    return part;
  }

  function onOutputMark([kind, id = "", ...rest]: string[]): void {
    if (kind === "last") lastExit = id === "" ? undefined : Number(id);
    const site = line.all[Number(id)];
    const probe = site && probes.get(site.id);
    if (!probe) return;
    const [status, folder = ""] = rest;
    const cwd = hasUnixPaths(line.shell) ? (fromUnixFolder(folder) ?? site.directory) : folder;
    if (kind === "words") words.set(site.id, rest);
    if (kind === "wait") waits.sites.push(site);
    if (kind === "start") {
      const part = begin(site, cwd);
      if (probe.marksEnd || !site.command.inBackground) running = [...running.slice(-MOST_PARTS), part];
    }
    if (kind === "end") {
      const part = running.findLast((each) => each.site === site) ?? begin(site, cwd);
      part.exit = Number(status);
      running = running.filter((each) => each !== part);
    }
    chooseSpeaker();
  }

  function onChannelMark([kind, id]: string[]): void {
    if (kind === "wait") waits.onChannel++;
    if (kind === "cut" && tap) tap.wasCut = true;
    if (kind !== "tap") return;
    const earlier = taps.get(Number(id)) ?? [];
    tap = earlier.length < 2 * MOST_PARTS ? { output: createSieve() } : undefined;
    if (tap) taps.set(Number(id), [...earlier, tap]);
  }

  function take(): Part[] {
    for (const [id, copies] of taps) {
      const parts = runs.get(id) ?? [];
      if (parts.length === copies.length) parts.forEach((part, index) => (part.tap = copies[index]));
    }
    const done = fresh.filter((part) => !running.includes(part));
    fresh = fresh.filter((part) => running.includes(part));
    return done;
  }

  const unseen = line.all.filter((site) => !probes.has(site.id) || site.command.inBackground);
  return {
    ...{ token, script, take, unseen, needsChannel: needsChannel(probes) },
    isIncomplete: () => isIncomplete,
    freeze: () => void (isFrozen = true),

    onText(text, from) {
      (from === "output" ? speaker : tap?.output)?.add(text);
    },

    onMark(fields, from) {
      if (isFrozen) return;
      if (from === "output") onOutputMark(fields);
      else onChannelMark(fields);
      // A wait is marked on both, so that all that came before it has been read.
      for (; waits.onChannel > 0 && waits.sites[0]; waits.onChannel--) {
        const [site] = waits.sites.splice(0, 1) as [Site];
        holding?.onWait(site, words.get(site.id));
      }
    },

    finish(end) {
      isFrozen = true;
      speaker = undefined;
      if (probes.size === 0) return inferParts(line, { ...end, lastExit }, whole);
      const unfinished = running.filter(({ site }) => !site.command.inBackground && site.role !== "group");
      for (const part of running) part.wasKilled = end.exit === undefined;
      // `set -e` or `exec` ended the shell with this command, so the line's status is the command's.
      const [last, other] = unfinished;
      if (
        last &&
        !other &&
        (end.exit || (last.site.command.words[0] === "exec" && last.site.command.provenBySuccess))
      )
        last.exit = end.exit;
      running = [];
      const unmarked = line.all.filter((site) => !probes.has(site.id) && site.role === "program");
      return [...take(), ...unmarked.map((site) => ({ site, cwd: site.directory }))];
    },
  };
}
