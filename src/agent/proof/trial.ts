import { join, relative } from "node:path";
import { asProjectCheck } from "../../checks/line";
import { outputsSince } from "../../proof/build-outputs";
import { belongsToTests, isDependencies } from "../../proof/file-kinds";
import { type OldFile, type OldView, openOldView } from "../../proof/old-files";
import { runToEnd } from "../../tools/command-runner";
import { prepareCommand } from "../../tools/command-start";
import { type Report, type ToolContext, ToolError } from "../../tools/tool";
import type { EventOf } from "../../transcript/events";
import type { Gap, Trial } from "../../transcript/proof";
import { createKeys } from "../../transcript/secrets";
import { isLive, stopJob } from "../../workspace/processes/jobs";
import { repositoryOf } from "../../workspace/walk";
import { throughLinks } from "../../workspace/workspace";
import { contextFor } from "../calls/call";
import type { Gate } from "../calls/gate";
import { usesSandbox } from "../calls/policy";
import { NO_SPAN, recordingFor } from "../calls/recording";
import type { Turn } from "../hooks";
import { logReadings } from "../observe/observe";
import type { Session } from "../session";
import { loadVersion } from "../writes/snapshots";

export type Proving = Pick<Turn, "session" | "settings" | "signal">;
type Outcome = Pick<EventOf<"proof">, "callId" | "checks" | "gap" | "output" | "durationMs">;

const OUTPUT_TOKENS = 3000;
const NOT_INSTALLED = /^\S*python[\d.]*(\.exe)?: No module named \w+$/;

/** The run was decided on before it got here, and it interrupts with no question. */
function openGate(isSandboxed: boolean): Gate {
  return {
    permit: () =>
      Promise.resolve({ startedAt: Date.now(), held: [], admit: () => Promise.resolve(), isSandboxed }),
    permitMore: () => Promise.resolve(),
    consult: () => Promise.resolve(undefined),
    wish: () => Promise.resolve(false),
    mayRead: () => false,
    waitedMs: () => 0,
    onlyReads: () => false,
  };
}

export function logGap({ log }: Session, { command, on }: Trial, gap: Gap): void {
  log.append({ type: "proof", command, on, ...without(gap) });
}

const without = (gap: Gap): Outcome => ({ gap, checks: [], output: "", durationMs: 0 });

/** Makes one run, and logs what came of it. */
export async function runTrial(proving: Proving, { command, on }: Trial): Promise<void> {
  const { session } = proving;
  const startedAt = performance.now();
  const outcome =
    on === "final" ? await run(proving, { command, on }) : await runOnOldFiles(proving, { command, on });
  logReadings(session);
  // A check that rewrites a file is never fresh, but its failure is news all the same.
  const content = session.state.facts.readings.files?.content;
  const checks = outcome.checks.map((each) =>
    each.mixed && each.result === "failed" ? { ...each, content, mixed: undefined } : each,
  );
  session.log.append({
    type: "proof",
    command,
    on,
    ...outcome,
    checks,
    durationMs: Math.round(performance.now() - startedAt),
  });
}

async function runOnOldFiles(proving: Proving, trial: Trial): Promise<Outcome> {
  const { host, state, log, processes } = proving.session;
  const { work } = state.facts;
  const changed = work.changed();
  if (work.hasNewPackages || changed.some(({ path }) => isDependencies(path))) return without("dependencies");
  // A server has the new code, and another run would share ports and databases with this one.
  if ([...processes.jobs.values()].some(isLive)) return without("job");

  const wanted = changed.filter(({ path }) => trial.on === "old" || !belongsToTests(path));
  const files: OldFile[] = [];
  for (const { file, before, mode, link } of wanted) {
    const bytes = await loadVersion(log.file, before).catch(() => null);
    if (bytes === null || (link && bytes)) return without("no old files");
    files.push({ file, bytes, mode });
  }
  const root = throughLinks(host.workspace.roots[0]);
  const top = repositoryOf(root) ?? root;
  const view = await openOldView(
    top,
    files,
    trial.command.replace(/^cd \S+( &&| -ErrorAction Stop;) /, ""),
    processes.environment(),
  );
  if (!view) return without("no old files");
  try {
    const built = await outputsSince(root, work.startedAt, new Set(changed.map(({ file }) => file)));
    const outcome = await run(proving, trial, { ...view, top: join(view.top, relative(top, root)) });
    const remade = await Promise.all(built.map((file) => view.wasWritten(file)));
    return built.length === 0 || remade.includes(true) || outcome.gap
      ? outcome
      : { ...outcome, checks: [], gap: "build output" };
  } finally {
    await view.discard();
  }
}

/** `view.top` is the workspace's root there. */
async function run({ session, settings, signal }: Proving, trial: Trial, view?: OldView): Promise<Outcome> {
  const { log, processes } = session;
  const callId = `proof_${log.events.length}`;
  log.append({ type: "proof_start", callId, ...trial });
  const report: Report = { facts: {}, notes: [] };
  const own = { callId, report, signal, maxTokens: OUTPUT_TOKENS, images: () => [] };
  const gate = openGate(await usesSandbox(session, settings));
  const usual = contextFor(session, settings, "run", gate, {
    ...own,
    ...recordingFor({ session, signal }, callId, gate).forTool,
  });
  const context: ToolContext = view
    ? {
        ...usual,
        workspace: { roots: [view.top], trusted: true },
        shell: { ...usual.shell, wrapper: view.wrapper },
        recordWork: () => Promise.resolve(NO_SPAN),
      }
    : usual;
  try {
    const command = prepareCommand(trial.command, context.workspace.roots[0], context);
    asProjectCheck(command.line);
    const finished = await runToEnd(
      command,
      { timeoutMs: context.verifyTimeoutMs, maxTokens: OUTPUT_TOKENS },
      context,
    );
    const output = createKeys(log).redact(finished.output).toWellFormed();
    const checks = report.facts.checks ?? [];
    const isMissing = finished.exit === 127 || NOT_INSTALLED.test(output);
    // What the sandbox made fail says nothing of the old files, and is not the model's to mend.
    const isBlocked = checks.some(({ evidence }) => evidence?.blocked);
    const gap = isMissing ? "not found" : isBlocked ? "blocked" : undefined;
    return { callId, output, durationMs: 0, checks: gap ? [] : checks, gap };
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    return {
      ...without(signal.aborted ? "skipped" : "not found"),
      callId,
      output: signal.aborted ? "" : error.message,
    };
  } finally {
    for (const { id } of report.facts.jobs ?? []) {
      const job = processes.jobs.get(id);
      if (job) await stopJob(job);
    }
  }
}
