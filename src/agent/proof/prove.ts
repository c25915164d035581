import { isProse } from "../../proof/file-kinds";
import { hitsOf } from "../../rules/hits";
import { newsSince } from "../../status/loose-ends";
import { QUICK_MS, type Wanted, wantedTrials } from "../../status/trials";
import type { Gap, Trial } from "../../transcript/proof";
import { isLive } from "../../workspace/processes/jobs";
import { isUsualCheck, runsNoTests } from "../../checks/names";
import { parseCommandLine } from "../../workspace/processes/command-line";
import { decideNow } from "../calls/policy";
import type { Hooks } from "../hooks";
import { logReadings, observePatiently } from "../observe/observe";
import { notify } from "../session";
import { readTestChanges } from "./readings";
import { logGap, type Proving, runTrial } from "./trial";

/** When the model says that it is done, makes the runs that the receipt needs. It sends the model back once, and only with news. */
export const proveBeforeEnd: Hooks = {
  async beforeEnd(turn) {
    const { session, settings, signal } = turn;
    const { state, recorder, log, host } = session;
    const { task, work } = state.facts;
    if (task.isPlanning) return undefined;
    if (!recorder.isWanted() && work.changed().length === 0 && !host.insistsOnChecks) return undefined;
    await observePatiently(session, settings, signal);
    const since = log.events.length - 1;
    const hasOnlyProse =
      !work.isUnrecorded && work.changed().length > 0 && work.changed().every(({ path }) => isProse(path));
    if (session.agent.proves && (host.insistsOnChecks || !hasOnlyProse)) await prove(turn);
    signal.throwIfAborted();
    const news = newsSince(state.facts, since).map((item) => `- ${item}`);
    if (news.length === 0 || state.wasSentBack || task.turn >= task.lastAllowedTurn) return undefined;
    const ask = "Mend this, or tell the user plainly why it stays. You are told only once.";
    notify(session, "proof", ["You are ending the task, so the checks were run.", ...news, ask].join("\n"));
    return "go on";
  },
};

/** Makes the wanted runs, one at a time. `approved` holds the commands that the user has just asked for. */
export async function prove(
  { session, settings, signal: stop }: Proving,
  approved?: string[],
): Promise<void> {
  const { facts } = session.state;
  const skip = (session.proving = new AbortController());
  const proving = { session, settings, signal: AbortSignal.any([stop, skip.signal]) };
  const tried = new Set<string>();
  const keyOf = ({ on, command }: Trial): string => `${on} ${command}`;
  const next = (): Wanted | undefined =>
    wantedTrials(facts, session.host.insistsOnChecks).find((trial) => !tried.has(keyOf(trial)));
  try {
    for (let trial; !proving.signal.aborted && (trial = next());) {
      tried.add(keyOf(trial));
      const gap = await obstacleTo(trial, proving, approved);
      if (!gap) await runTrial(proving, trial);
      else if (gap !== trial.attempt?.gap) logGap(session, trial, gap);
      logReadings(session, await readTestChanges(session));
    }
  } finally {
    session.proving = undefined;
  }
}

async function obstacleTo(
  trial: Wanted,
  { session, settings, signal }: Proving,
  approved?: string[],
): Promise<Gap | undefined> {
  const { host, processes, state, brokenRules } = session;
  const { command, on, tookMs = 0, attempt } = trial;
  const isProjects = state.facts.readings.project?.checks.some((check) =>
    [check.command, check.fallback, check.counting].includes(command),
  );
  const isAskedFor = approved?.includes(command) || (host.insistsOnChecks && isProjects);
  if (!approved && !host.insistsOnChecks) {
    if (!settings.runsChecks) return "turned off";
    // The user has said no to it for these very files.
    if (attempt?.gap === "skipped") return "skipped";
  }
  if (!approved && on === "old with new tests" && tookMs >= QUICK_MS) return "slow";
  const jobs = [...processes.jobs.values()].filter(isLive);
  if (!isAskedFor && jobs.some(({ live }) => live.line === command || holdsTests(live.line))) return "job";

  const { verdict } = await decideNow(session, { effect: "run", command, cwd: "." }, signal);
  const call = { tool: "run_command", input: { command } };
  const isLimited =
    !!brokenRules ||
    state.facts.counters
      .rules()
      .counters.some((rule) => rule.limit !== undefined && hitsOf(rule, call).length > 0);
  return verdict === "deny" || (!isAskedFor && (verdict === "ask" || isLimited))
    ? "needs approval"
    : undefined;
}

function holdsTests(line: string): boolean {
  return parseCommandLine(line).commands.some(({ words }) => isUsualCheck(words) && !runsNoTests(words));
}
