import { setMaxListeners } from "node:events";
import { quote } from "../../text/quote";
import { defuseTags } from "../../text/tags";
import { type ToolContext, ToolError } from "../../tools/tool";
import { subagentTranscript } from "../../transcript/companions";
import type { EventOf } from "../../transcript/events";
import { createKeys } from "../../transcript/secrets";
import { traitsOf } from "../../transcript/tool-traits";
import { offerMcp } from "../calls/mcp-tools";
import { offeredTools } from "../calls/offer";
import { guardProtectedFiles } from "../calls/sandbox";
import { currentSettings } from "../current-settings";
import type { Hooks } from "../hooks";
import type { Steer } from "../input/user-message";
import { logReadings, watchWorkspace } from "../observe/observe";
import { openSession } from "../open-session";
import { PLAN_COMMAND } from "../plan-mode";
import type { Host, Session } from "../session";
import { offerSkills } from "../skills/offer";
import { takeTurns } from "../turn/loop";
import { pauseWhenStuck } from "../turn/progress";
import { guardSpending } from "../turn/spend-limit";
import { endTask } from "../turn/task-end";
import { allows, modelFor, profileFor } from "./equip";
import { delegateToolFor, discoverKinds, kindNamed, namesOfKinds, type SubagentKind } from "./kinds";
import { passEarlier, passUp } from "./relay";
import { reportOf, roomFor } from "./report";

type Call = Parameters<NonNullable<ToolContext["delegate"]>>[2];

const OVERHEARD =
  "The user has written this to the main agent, which will act on it. Follow it only where it limits or corrects your task:";

/** For each open chat, what it has been warned of. */
const warned = new WeakMap<Session, string[]>();

/** Settles the kinds once a task, as a change starts an epoch, and gives the session its way to run one. */
export function offerSubagents(steers: Set<Steer>): Hooks {
  return {
    async beforeTurn({ session, isFirst, signal }) {
      if (!isFirst) return;
      const { host, log } = session;
      const { kinds, problems } = await discoverKinds(host.workspace, (text) => createKeys(log).redact(text));
      for (const problem of problems) if (!warned.get(session)?.includes(problem)) host.onWarning?.(problem);
      warned.set(session, problems);
      // Every call of every subagent listens for Stop.
      setMaxListeners(0, signal);
      session.subagentKinds = { all: kinds, tool: delegateToolFor(kinds) };
      session.delegate = (task, name, call) => delegate(session, steers, task, name, call);
    },
  };
}

async function delegate(
  main: Session,
  steers: Set<Steer>,
  task: string,
  name: string,
  call: Call,
): Promise<string> {
  const own = main.subagentKinds?.all ?? [];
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
  if (kind.tools?.length && offeredTools(session, Infinity).every(({ spec }) => !allows(kind, spec.name)))
    main.host.onWarning?.(
      `The agent ${quote(kind.name)} names no tool that is known here, so it has none. Leave out "tools" to give it all.`,
    );
  const release = session.log.hold();
  try {
    begin(session, main, task + roomFor(call), settings.maxTurns);
    const ending = await takeTurns(session, hooksOf(session, main, steers), call.signal);
    endTask(session, ending);
    return reportOf(session, kind.name, ending, call.report);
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
    profileFor(kind, main),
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

function hooksOf({ agent }: Session, main: Session, steers: Set<Steer>): Hooks[] {
  const skills = agent.tools.some(({ spec }) => traitsOf(spec.name).loadsSkill) ? [offerSkills] : [];
  return [
    guardProtectedFiles,
    offerMcp,
    guardSpending(main),
    overhear(steers),
    ...skills,
    watchWorkspace,
    pauseWhenStuck,
  ];
}

/** The main agent gets a message only when its subagents are done, which is too late for "leave that file alone". */
function overhear(steers: Set<Steer>): Hooks {
  const heard = new Set<Steer>();
  return {
    beforeTurn({ session }) {
      for (const steer of steers) {
        if (heard.has(steer)) continue;
        heard.add(steer);
        const { text, plansFirst } = steer.message;
        if (plansFirst || PLAN_COMMAND.test(text)) session.agent = { ...session.agent, isReader: true };
        session.log.append({ type: "steer", text: `${OVERHEARD}\n${defuseTags(text)}` });
      }
    },
  };
}
