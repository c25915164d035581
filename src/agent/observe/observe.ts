import type { GaugeName } from "../../block/lines";
import { loadRules, NO_RULES } from "../../rules/file";
import { TOOL_FIELDS } from "../../tools/registry";
import { OLD_POWERSHELL, type ProbeName, type Reading } from "../../transcript/readings";
import { currentShell } from "../../workspace/processes/shell";
import { abbreviateHome } from "../../workspace/workspace";
import type { Hooks } from "../hooks";
import { readProject, readTestChanges } from "../proof/readings";
import type { Session } from "../session";
import type { AgentSettings } from "../settings";
import { readInstructions } from "./instructions";

/** Leaves room, within the 200 ms by which observing may hold up a turn, for logging and timer lag. */
export const TURN_WAIT_MS = 150;
/** The task is about to end, so a slow scan delays no turn. */
export const FINAL_WAIT_MS = 30_000;

/** The gauge that needs each probe. */
const PROBES: [ProbeName, GaugeName][] = [
  ["git", "workspace"],
  ["outside", "changed_outside"],
  ["editor", "editor"],
  ["problems", "editor"],
];

const OS_NAMES: Record<string, string> = { darwin: "macos", win32: "windows" };

export const watchWorkspace: Hooks = {
  async beforeTurn(turn) {
    const startedAt = Date.now();
    await observe(turn.session, turn.settings, turn.waitLeftMs, turn.signal);
    if (turn.isFirst) logReadings(turn.session, readProject(turn.session, turn.settings));
    turn.waitLeftMs -= Date.now() - startedAt;
  },
  afterCompaction: ({ session, settings, signal }) =>
    observe(session, settings, session.host.probeWaitMs ?? TURN_WAIT_MS, signal),
  beforeCall: ({ session }) => session.recorder.beforeCall(),
};

/** In a large workspace the scans lag behind the turns, and a task must not end on what they have yet to find. */
export async function observePatiently(
  session: Session,
  settings: AgentSettings,
  signal: AbortSignal,
): Promise<void> {
  const scan = Promise.resolve(await session.recorder.refresh(FINAL_WAIT_MS, signal));
  await observe(session, settings, session.host.probeWaitMs ?? TURN_WAIT_MS, signal, scan);
}

/** Logs what has changed outside the conversation, and then the clock. */
export async function observe(
  session: Session,
  { gaugesOff: off, shell }: AgentSettings,
  waitMs: number,
  signal: AbortSignal,
  scan = session.recorder.beforeTurn(waitMs, signal),
): Promise<void> {
  const { roots, trusted } = session.host.workspace;
  const probes = PROBES.flatMap(([probe, gauge]) => (off.includes(gauge) ? [] : [probe]));
  const [lateScan, { readings, late }, rules, instructions] = await Promise.all([
    scan,
    session.observer.observe(probes, waitMs, signal),
    readRules(session),
    readInstructions(session),
  ]);
  const os = OS_NAMES[process.platform] ?? process.platform;
  const { name, isOld } = currentShell(shell);
  const place: Reading = {
    kind: "workspace",
    roots: roots.map(abbreviateHome),
    os,
    shell: isOld ? OLD_POWERSHELL : name,
    trusted,
  };
  logReadings(session, [place, rules, ...instructions, ...readings]);
  logReadings(session, await readTestChanges(session));
  const now = Date.now();
  const offsetMinutes = -new Date(now).getTimezoneOffset();
  logReadings(session, [{ kind: "clock", now, offsetMinutes, late: [...lateScan, ...late] }]);
}

export function logReadings(
  { log, state, pending, recorder, parent }: Session,
  readings: Reading[] = [],
): void {
  if (parent) logReadings(parent.session);
  recorder.log();
  for (const reading of [...pending.splice(0), ...readings]) {
    if (JSON.stringify(reading) !== JSON.stringify(state.facts.readings[reading.kind]))
      log.append({ type: "observation", reading });
  }
}

export async function readRules(session: Session): Promise<Reading> {
  if (session.parent) return inheritedRules(session, session.parent.session);
  const { workspace } = session.host;
  const loaded = workspace.trusted ? await loadRules(workspace.roots[0], TOOL_FIELDS) : { rules: NO_RULES };
  session.brokenRules = "problem" in loaded ? loaded : undefined;
  return "problem" in loaded
    ? { kind: "rules", rules: session.state.facts.counters.rules(), problem: loaded.problem }
    : { kind: "rules", rules: loaded.rules };
}

/** A subagent has only been told of the calls that these rules count, so they hold until it ends. The chat does the labelling. */
function inheritedRules(session: Session, { state, brokenRules }: Session): Reading {
  session.brokenRules = brokenRules;
  const rules = state.facts.counters.rules();
  const counters = rules.counters.filter(({ question }) => question === undefined);
  return { kind: "rules", rules: { ...rules, counters }, problem: brokenRules?.problem };
}
