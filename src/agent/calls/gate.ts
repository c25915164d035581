import { type Decision, hasEffect, mayRead, type Offer } from "../../permissions/decide";
import { addRules } from "../../permissions/remembered";
import { countedAs, type CountedCall, countedPart, type Hit, hitsOf } from "../../rules/hits";
import type { BrokenRules } from "../../rules/parse";
import { keyOf, type Wish } from "../../sandbox/wishes";
import { quote } from "../../text/quote";
import { DECLINED } from "../../tools/sandboxed";
import { type Permit, type Report, stoppedBeforeRunning, ToolError } from "../../tools/tool";
import { within } from "../../tools/within";
import type { Access, Approval, CallAccess, Concern, Consultation } from "../../transcript/access";
import type { ToolCall } from "../../transcript/events";
import { createKeys } from "../../transcript/secrets";
import { isLive } from "../../workspace/processes/jobs";
import { currentSettings } from "../current-settings";
import type { Turn } from "../hooks";
import { type Host, mainOf } from "../session";
import { asCounted, reasonToAsk, reportUses, requireWithinLimits, usesOf } from "./limits";
import { decideNow, policyFor, usesSandbox } from "./policy";
import { createQueue, type Place } from "./queue";
import { whyLeave, whyUnconfined } from "./sandbox";

/** Decides whether a call may read, write or run: by the permissions first, then by the workspace's counters. */
export interface Gate {
  /** `verify` is set when the access is for a verify command rather than the call itself. */
  permit(access: CallAccess, verify?: string, holdable?: () => number[]): Promise<Permit>;
  permitMore(access: CallAccess): Promise<void>;
  consult(matter: Consultation): Promise<Approval | undefined>;
  wish(wish: Wish): Promise<boolean>;
  /** Whether reading the file needs no approval. */
  mayRead(path: string): boolean;
  /** Time spent waiting for the user, which is not the tool's. */
  waitedMs(): number;
  /** Whether the command that was last permitted is known only to read. */
  onlyReads(): boolean;
}

type Question = Omit<Extract<Decision, { verdict: "ask" }>, "verdict"> & { offersAuto?: true };

const MAX_TOLD_CONCERNS = 5;

/** The chats of one host have one user, who is asked one question at a time. */
const questionQueues = new WeakMap<Host, () => Place>();

function queueToAsk(host: Host): Place {
  const nextPlace = questionQueues.get(host) ?? createQueue();
  questionQueues.set(host, nextPlace);
  return nextPlace();
}

export function createGate(
  { session, settings, signal }: Turn,
  call: ToolCall,
  report: Report,
  place: Place,
): Gate {
  const { host, log, state } = session;
  const { counters } = state.facts;
  const callId = call.id;
  // The user sees the chat's transcript, so that is where a subagent's questions go.
  const [main, subagent] = [mainOf(session), session.parent?.callId];
  let waitedMs = 0;
  let onlyReads = false;

  /** The approval itself stands, whether or not it can be kept. */
  async function keep(offer: Offer, edited: string[]): Promise<string[] | undefined> {
    const prefixes = [...new Set(edited.map((prefix) => prefix.trim()).filter(Boolean))];
    const fitting = prefixes.filter((prefix) => offer.fits(prefix));
    for (const prefix of prefixes.filter((each) => !fitting.includes(each))) {
      const form = offer.effect === "run" ? "the command's first words" : "the file or a folder above it";
      host.onWarning?.(`${quote(prefix)} was not remembered. A prefix must be ${form}, with no wildcard.`);
    }
    if (fitting.length === 0) return undefined;
    const rules = fitting.map((prefix) => ({ effect: offer.effect, prefix, server: offer.server }));
    return addRules(host.workspace.roots[0], rules).then(
      () => fitting,
      (error: Error) => void host.onWarning?.(`The approval was not remembered. ${error.message}`),
    );
  }

  /** Puts one matter to the user, who must be there. */
  async function put(access: Access, { offer, ...about }: Question = {}): Promise<Approval> {
    const inQueue = queueToAsk(main.host);
    await waitFor(inQueue);
    const askedAt = performance.now();
    let answer: Approval | undefined;
    try {
      requireGoing();
      const question = main.log.append({
        type: "ask",
        callId,
        subagent,
        access,
        ...about,
        prefixes: offer?.prefixes,
      });
      answer = await host.approve?.(question, signal);
    } finally {
      inQueue.leave();
    }
    const { allowed = false, remember } = answer ?? {};
    const remembered =
      allowed && offer && remember && !signal.aborted ? await keep(offer, remember) : undefined;
    waitedMs += performance.now() - askedAt;
    requireGoing();
    const plan =
      allowed && access.effect === "plan"
        ? (answer?.plan ?? { goal: access.goal, phases: access.phases })
        : undefined;
    main.log.append({ type: "answer", callId, subagent, allowed, reason: answer?.reason, remembered, plan });
    return { ...answer, allowed, plan };
  }

  async function ask(access: Access, { why, concerns, offer, offersAuto }: Question): Promise<void> {
    if (!host.approve) {
      const parts = access.effect === "run" ? describeConcerns(access.command, concerns) : [];
      throw new ToolError(
        "refused",
        [`It needs the user's approval, and there is nobody to ask. ${why ?? ""}`.trim(), ...parts].join(
          "\n",
        ),
        "Go on without it, or say what needs approval.",
      );
    }
    const { allowed, reason } = await put(access, { why, concerns, offer, offersAuto });
    if (allowed && offer?.effect === "fetch")
      session.chatRules.push(...offer.prefixes.map((prefix) => ({ effect: offer.effect, prefix })));
    if (allowed) return;
    throw new ToolError(
      "refused",
      reason ? `The user declined, saying: ${reason}` : "The user declined.",
      "Do not try it again another way. Go on without it, or ask the user.",
    );
  }

  function requireGoing(): void {
    if (signal.aborted) throw stoppedBeforeRunning();
  }

  async function waitFor({ reached }: Place): Promise<void> {
    const queuedAt = performance.now();
    await within(reached, Infinity, signal);
    waitedMs += performance.now() - queuedAt;
  }

  /** Counts one command of a line that is running. */
  async function admit(line: CountedCall, access: Access, command: string): Promise<void> {
    requireGoing();
    const shown = createKeys(log).redact(command);
    const uses = usesOf(counters, countedPart(line, shown));
    requireWithinLimits(uses);
    const why = [...new Set(uses.flatMap((use) => reasonToAsk(use) ?? []))].join(" ");
    if (why) await ask(access.effect === "run" ? { ...access, command: shown } : access, { why });
    reportUses(uses, report);
    if (uses.length > 0) log.append({ type: "part_start", callId, command: shown });
  }

  async function wish(wanted: Wish): Promise<boolean> {
    const access = { effect: wanted.effect, name: wanted.prefix };
    const answers = (await session.processes.sandbox)?.answers;
    if (!host.approve || !answers) return false;
    if (!answers.has(keyOf(wanted))) {
      const decision = await decideNow(session, access, signal);
      const failure =
        decision.verdict === "ask" && (await ask(access, decision).catch((error: unknown) => error));
      if (failure && !(failure instanceof ToolError)) throw failure as Error;
      if (signal.aborted) return false;
      answers.set(keyOf(wanted), !failure);
    }
    if (!answers.get(keyOf(wanted))) report.notes.push(`${DECLINED} ${quote(access.name)}`);
    return !!answers.get(keyOf(wanted));
  }

  /** The first question of a chat does, unless it would be asked in that mode too. */
  async function offersAuto(decision: Decision): Promise<true | undefined> {
    const isFirst = host.canSwitchMode && !main.log.events.some(({ type }) => type === "ask");
    const isSpared =
      decision.verdict === "ask" && (!!decision.concerns || decision.offer?.effect === "write");
    const isStricter = settings.approval === "ask" || settings.approval === "edits";
    return (isFirst && isSpared && isStricter && !(await whyUnconfined(session))) || undefined;
  }

  async function permit(asked: CallAccess, verify?: string, holdable?: () => number[]): Promise<Permit> {
    await waitFor(place);
    const decision = await decideNow(session, asked, signal, call);
    const leaves = decision.verdict === "ask" && decision.leavesSandbox;
    const access = asked.effect === "run" ? { ...asked, unsandboxed: leaves || undefined } : asked;
    requireGoing();
    if (decision.verdict === "deny")
      throw new ToolError("refused", decision.why, "Describe what you would do instead.");
    const counted = countedAs(call, verify);
    const places = usesOf(counters, counted).map(({ place }) => place);
    const held = places.length > 0 ? (holdable?.() ?? []).filter((place) => places.includes(place)) : [];
    const uses = usesOf(counters, { ...counted, held });
    // A line that is bound to go past a limit is better not begun than stopped halfway.
    const isSure = ({ place = -1, exact, isOptional }: Hit): boolean =>
      !held.includes(place) || (exact && !isOptional);
    requireWithinLimits(usesOf(counters, counted, isSure), "Nothing was run.");
    const doubt = doubtAbout(counted, access, session.brokenRules);
    const reasons = [
      ...new Set(
        [
          decision.verdict === "ask" && (leaves ? whyLeave(session, decision.why) : decision.why),
          ...uses.map(reasonToAsk),
          doubt,
        ].filter(Boolean),
      ),
    ];
    if (decision.verdict === "ask" || reasons.length > 0)
      await ask(access, {
        ...decision,
        why: reasons.join(" ") || undefined,
        offersAuto: await offersAuto(decision),
      });

    reportUses(uses, report);
    onlyReads = decision.verdict === "allow" && !!decision.onlyReads;
    // A job or another subagent could swap a file for a link, once the command has been judged to only read it.
    const isSafeOutside = onlyReads && !session.parent && ![...session.processes.jobs.values()].some(isLive);
    // The user may have chosen the mode with this very answer.
    const isSandboxed =
      access.effect === "run" &&
      !isSafeOutside &&
      !leaves &&
      (await usesSandbox(session, await currentSettings(session)));
    // Like a command, an MCP tool may do anything.
    const effect = access.effect === "mcp" ? "run" : access.effect === "fetch" ? "read" : access.effect;
    const { at } = log.append({
      ...{ type: "tool_start", callId, effect, verify, sandboxed: isSandboxed || undefined },
      ...{ onlyReads: onlyReads || undefined, held: held.length > 0 ? held : undefined },
    });
    return {
      startedAt: at,
      isSandboxed,
      held,
      admit: (words, areExpanded) =>
        admit(counted, access, areExpanded ? asCounted(counters, counted, words) : words.join(" ")),
    };
  }

  return {
    wish,
    consult: async (matter) => host.approve && put(matter),
    async permitMore(access) {
      const decision = await decideNow(session, access, signal, call);
      if (decision.verdict === "deny") throw new ToolError("refused", decision.why);
      if (decision.verdict === "ask") await ask(access, decision);
    },
    mayRead: (path) => mayRead(path, policyFor(session, settings, [], call)),
    waitedMs: () => waitedMs,
    onlyReads: () => onlyReads,

    permit: (...asked) => permit(...asked).finally(() => place.leave()),
  };
}

function describeConcerns(command: string, concerns: Concern[] = []): string[] {
  return concerns
    .slice(0, MAX_TOLD_CONCERNS)
    .map(({ start, end, why }) => `${quote(command.slice(start, end))}: ${why}`);
}

function doubtAbout(call: CountedCall, access: Access, broken: BrokenRules | undefined): string | undefined {
  if (!broken) return undefined;
  const { problem, mayLimit } = broken;
  const isCovered =
    mayLimit === "anything" ? hasEffect(access) : mayLimit.some((rule) => hitsOf(rule, call).length > 0);
  return isCovered
    ? `.tally/status.yaml may limit this call, but has an error at line ${problem.line}: ${problem.message}`
    : undefined;
}
