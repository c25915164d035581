import type { GaugeName } from "../../block/lines";
import { loadRules, NO_RULES } from "../../rules/file";
import { TOOL_FIELDS } from "../../tools/registry";
import type { ProbeName, Reading } from "../../transcript/readings";
import { currentShell } from "../../workspace/processes/shell";
import { abbreviateHome } from "../../workspace/workspace";
import type { Hooks } from "../hooks";
import type { Session } from "../session";
import type { AgentSettings } from "../settings";
import { readInstructions } from "./instructions";

/** Leaves room, within the 200 ms by which observing may hold up a turn, for logging and timer lag. */
export const TURN_WAIT_MS = 150;

/** The gauge that needs each probe. File changes also drive loop detection and verification, so they are always read. */
const PROBES: [ProbeName, GaugeName?][] = [
  ["files"],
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
    turn.waitLeftMs -= Date.now() - startedAt;
  },
  afterCompaction: ({ session, settings, signal }) =>
    observe(session, settings, session.host.probeWaitMs ?? TURN_WAIT_MS, signal),
  afterCall({ session }, _, hadEffect) {
    if (hadEffect) session.observer.invalidate();
  },
};

/** Logs what has changed outside the conversation, and then the clock. */
export async function observe(
  session: Session,
  { gaugesOff: off, shell }: AgentSettings,
  waitMs: number,
  signal: AbortSignal,
): Promise<void> {
  const { roots, trusted } = session.host.workspace;
  const probes = PROBES.flatMap(([probe, gauge]) => (gauge && off.includes(gauge) ? [] : [probe]));
  const [{ readings, late }, rules, instructions] = await Promise.all([
    session.observer.observe(probes, waitMs, signal),
    readRules(session),
    readInstructions(session),
  ]);
  const os = OS_NAMES[process.platform] ?? process.platform;
  const place: Reading = {
    kind: "workspace",
    roots: roots.map(abbreviateHome),
    os,
    shell: currentShell(shell).name,
    trusted,
  };
  logReadings(session, [place, rules, ...instructions, ...readings]);
  const now = Date.now();
  logReadings(session, [{ kind: "clock", now, offsetMinutes: -new Date(now).getTimezoneOffset(), late }]);
}

export function logReadings({ log, state, pending }: Session, readings: Reading[] = []): void {
  for (const reading of [...pending.splice(0), ...readings]) {
    if (JSON.stringify(reading) !== JSON.stringify(state.facts.readings[reading.kind]))
      log.append({ type: "observation", reading });
  }
}

export async function readRules(session: Session): Promise<Reading> {
  const { workspace } = session.host;
  const loaded = workspace.trusted ? await loadRules(workspace.roots[0], TOOL_FIELDS) : { rules: NO_RULES };
  session.brokenRules = "problem" in loaded ? loaded : undefined;
  return "problem" in loaded
    ? { kind: "rules", rules: session.state.facts.counters.rules(), problem: loaded.problem }
    : { kind: "rules", rules: loaded.rules };
}
