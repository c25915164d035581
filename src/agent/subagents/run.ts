import { plural } from "../../text/counts";
import { quote, quoteWhole } from "../../text/quote";
import { type ToolContext, ToolError } from "../../tools/tool";
import { answerIn } from "../../transcript/answer";
import { subagentTranscript } from "../../transcript/companions";
import type { EventOf } from "../../transcript/events";
import { createKeys } from "../../transcript/secrets";
import { defuseTags } from "../../text/tags";
import { offerMcp } from "../calls/mcp-tools";
import { guardProtectedFiles } from "../calls/sandbox";
import { currentSettings } from "../current-settings";
import type { Ending, Hooks } from "../hooks";
import { logReadings, watchWorkspace } from "../observe/observe";
import { openSession } from "../open-session";
import type { Host, Session } from "../session";
import { offerSkills } from "../skills/offer";
import { takeTurns } from "../turn/loop";
import { pauseWhenStuck } from "../turn/progress";
import { guardSpending } from "../turn/spend-limit";
import { endTask } from "../turn/task-end";
import { allows, modelFor, profileFor } from "./equip";
import { discoverKinds, kindNamed, namesOfKinds, type SubagentKind } from "./kinds";
import { passEarlier, passUp } from "./relay";

type Call = Parameters<NonNullable<ToolContext["delegate"]>>[2];

/** For each open chat, what it has been warned of. */
const warned = new WeakMap<Session, string[]>();

/** The kinds are settled once a task, as a change starts an epoch. */
export const offerSubagents: Hooks = {
  async beforeTurn({ session, isFirst }) {
    if (!isFirst) return;
    const { host, log } = session;
    const { kinds, problems } = await discoverKinds(host.workspace, (text) => createKeys(log).redact(text));
    for (const problem of problems) if (!warned.get(session)?.includes(problem)) host.onWarning?.(problem);
    warned.set(session, problems);
    session.subagentKinds = kinds;
    session.delegate = (task, name, call) => delegate(session, task, name, call);
  },
};

async function delegate(main: Session, task: string, name: string, call: Call): Promise<string> {
  const own = main.subagentKinds ?? [];
  const kind = kindNamed(own, name);
  if (!kind)
    throw new ToolError(
      "not_found",
      `There is no agent ${quote(name)}.`,
      `Use one of: ${namesOfKinds(own).join(", ")}.`,
    );
  if (kind.hasHooks)
    main.host.onWarning?.(
      `The agent ${quote(kind.name)} has hooks. Tally does not run them, so nothing that they check or do will happen.`,
    );
  const settings = await currentSettings(main);
  const model = await modelFor(kind, main, settings, call.signal);
  call.signal.throwIfAborted();
  const start = main.log.append({
    type: "subagent_start",
    subagent: call.callId,
    name: kind.name,
    model: model ?? settings.model,
  });
  const session = openSubagent(main, kind, start, model);
  const release = session.log.hold();
  try {
    begin(session, main, task, settings.maxTurns);
    const ending = await takeTurns(session, hooksOf(session, main), call.signal);
    endTask(session, ending);
    return reportOf(session, kind, ending, call);
  } finally {
    main.subagents.delete(session);
    main.observer.invalidate();
    session.observer.close();
    release();
  }
}

function openSubagent(
  main: Session,
  kind: SubagentKind,
  start: EventOf<"subagent_start">,
  model?: string,
): Session {
  const host: Host = {
    ...main.host,
    // What the user has set about their own model, such as its window, is not true of another.
    settings: async () => ({
      ...(await main.host.settings()),
      ...(model && { model, profile: undefined, effort: undefined }),
    }),
    onDelta: undefined,
    onActivity: undefined,
  };
  const file = subagentTranscript(main.log.file, start);
  const parent = { session: main, callId: start.subagent };
  const session: Session = openSession(
    file,
    host,
    profileFor(kind, main.agent),
    (event) => passUp(event, session),
    parent,
  );
  session.mcpOffer = {
    specs: main.mcpOffer?.specs.filter(({ name }) => allows(kind, name)) ?? [],
    warnings: [],
  };
  return session;
}

/** In one step, so that no call of another subagent falls between what is copied and what is passed on from now. */
function begin(session: Session, main: Session, task: string, maxTurns: number): void {
  logReadings(main);
  const { events } = main.log;
  const {
    readings,
    task: { budgetMs, startedAt },
  } = main.state.facts;
  // A counter for one task starts at the user's message, so the calls of earlier tasks go before it.
  const taskStart = events.findLastIndex(({ type }) => type === "user");
  passEarlier(events.slice(0, taskStart), session);
  if (readings.files)
    session.log.append({
      type: "observation",
      reading: { ...readings.files, changes: [], unnamed: undefined },
    });
  const timeBudgetMs = budgetMs && Math.max(startedAt + budgetMs - Date.now(), 1);
  session.log.append({ type: "user", text: defuseTags(task), maxTurns, timeBudgetMs });
  passEarlier(events.slice(taskStart), session);
  main.subagents.add(session);
}

function hooksOf({ agent }: Session, main: Session): Hooks[] {
  const skills = agent.tools.some(({ spec }) => spec.name === "use_skill") ? [offerSkills] : [];
  return [guardProtectedFiles, offerMcp, guardSpending(main), ...skills, watchWorkspace, pauseWhenStuck];
}

/** The first line is what was observed. All below it is the subagent's own word. */
function reportOf(
  { log, state }: Session,
  { name }: SubagentKind,
  { reason, message }: Ending,
  { report }: Call,
): string {
  const { task, files, checks } = state.facts;
  report.notes.push(
    `subagent ${quoteWhole(name)} took ${plural(task.turn, "turn")}, changed ${plural(files.edited.size, "file")} ` +
      `and ran ${plural(checks.records.size, "check")}`,
    "its report is a claim",
  );
  const answer = answerIn(log.events);
  if (reason === "done") return answer;
  if (reason === "stopped")
    throw new ToolError("interrupted", "The user stopped it. What it had changed stays changed.");
  throw new ToolError(
    "tool_failed",
    [`It did not finish. ${message ?? ""}`.trim(), answer && `Its last words: ${answer}`]
      .filter(Boolean)
      .join("\n"),
    "What it had changed stays changed. Look at the state of things before you go on.",
  );
}
