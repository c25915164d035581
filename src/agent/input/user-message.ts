import type { TaskState } from "../../facts/task";
import { skillNamed } from "../../skills/search";
import { defuseTags, restoreTags } from "../../text/tags";
import { formatClock, formatDuration } from "../../text/time";
import type { Mention } from "../../transcript/attachments";
import { attachmentsOf, type UserEvent } from "../../transcript/messages";
import type { Hooks } from "../hooks";
import { InputError } from "../input-error";
import { announcePlanMode, PLAN_COMMAND } from "../plan-mode";
import type { Session } from "../session";
import type { AgentSettings } from "../settings";
import { prepareInvocation } from "../skills/offer";
import { attach } from "./attach";

const MAX_MESSAGE_LENGTH = 1_000_000;

export interface UserMessage {
  text: string;
  mentions?: Mention[];
  /** The files outside the workspace, and likely secrets, that the user agreed to attach. Absolute, through links. */
  allowed?: string[];
  /** Plan mode, which `/plan` at the start of the text asks for too. */
  plansFirst?: boolean;
}

/** A message that waits for the running task's next turn. */
export interface Steer {
  message: UserMessage;
  /** It is on record, or was refused. Either way it waits no longer. */
  onSettled(isRecorded: boolean): void;
}

export function requireSendable({ text, mentions = [] }: UserMessage): void {
  if (!text.trim() && mentions.length === 0) throw new InputError("The message is empty.");
  if (text.length > MAX_MESSAGE_LENGTH)
    throw new InputError(
      `The message is over ${MAX_MESSAGE_LENGTH} characters. Put it in a file and name that.`,
    );
}

/** Does all that may refuse a message, or take time. Returns the function that logs it. */
export async function prepareMessage(
  session: Session,
  settings: AgentSettings,
  given: UserMessage,
  signal: AbortSignal,
): Promise<(as: { type: "steer" } | { type: "user"; maxTurns: number; timeBudgetMs?: number }) => void> {
  const message = await withPlanCommand(session, settings, given);
  const invokeSkill = await prepareInvocation(session, settings, message.text, signal);
  const attachments = await attach(session, message, signal);
  return (as) => {
    const stamp = settings.gaugesOff.includes("time")
      ? undefined
      : stampFor(session.state.facts.task, Date.now(), -new Date().getTimezoneOffset());
    // The API rejects a block of blank text.
    const text = message.text.trim() && defuseTags(message.text);
    const keepsPlan = (as.type === "user" && session.state.facts.plan.isInDoubt()) || undefined;
    const plansFirst = message.plansFirst || undefined;
    session.log.append({ text, stamp, ...as, ...(keepsPlan && { keepsPlan }), attachments, plansFirst });
    if (as.type === "user" || plansFirst) announcePlanMode(session);
    invokeSkill?.();
  };
}

/** Takes `/plan` off the text. A skill of the user's own may have that name, and then keeps it. */
async function withPlanCommand(
  { skills }: Session,
  settings: AgentSettings,
  message: UserMessage,
): Promise<UserMessage> {
  const [command] = PLAN_COMMAND.exec(message.text) ?? [];
  if (!command || skillNamed(await skills.scan(settings.skills), "plan")?.state.kind === "offered")
    return message;
  const text = message.text.slice(command.length);
  if (!text && !message.mentions?.length)
    throw new InputError("Say what to plan: /plan Add a discount code.");
  return { ...message, text, plansFirst: true };
}

/** The first line of a user's message. It never changes, so it needs no place in the status block. */
export function stampFor({ lastReplyAt }: TaskState, now: number, offsetMinutes: number): string {
  const gap = lastReplyAt === undefined ? "" : `; ${formatDuration(now - lastReplyAt)} after your last reply`;
  return `[sent ${formatClock(now, offsetMinutes)}${gap}]`;
}

/** Passes on the messages that the user sends during a task. One that is waiting keeps the task going. */
export function passOnSteers(steers: Set<Steer>): Hooks {
  let hasAnswered = false;
  return {
    async beforeTurn({ session, settings, signal }) {
      const isSteered = await takeSteers(session, settings, steers, signal);
      if (hasAnswered && !isSteered) return { reason: "done" };
      hasAnswered = false;
      return undefined;
    },
    beforeEnd({ session }) {
      const { turn, lastAllowedTurn } = session.state.facts.task;
      hasAnswered = steers.size > 0 && turn < lastAllowedTurn;
      return hasAnswered ? "go on" : undefined;
    },
  };
}

/** Between two turns, when every call has its result. A refusal does not end the task. True if any was logged. */
async function takeSteers(
  session: Session,
  settings: AgentSettings,
  steers: Set<Steer>,
  signal: AbortSignal,
): Promise<boolean> {
  let isSteered = false;
  for (const steer of steers) {
    let record: Awaited<ReturnType<typeof prepareMessage>> | undefined;
    try {
      requireSendable(steer.message);
      record = await prepareMessage(session, settings, steer.message, signal);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      session.host.onWarning?.(error.message);
    }
    signal.throwIfAborted();
    // The user may have taken it back meanwhile.
    if (!steers.delete(steer)) continue;
    record?.({ type: "steer" });
    session.observer.invalidate();
    steer.onSettled(record !== undefined);
    isSteered ||= record !== undefined;
  }
  return isSteered;
}

/** A logged message as it was written. Its files are named again, to be read as they are by then. */
export function messageOf(event: UserEvent): Required<Pick<UserMessage, "text" | "mentions">> {
  const mentions = attachmentsOf(event).map(({ kind, path, lines, text, image }) =>
    kind === "file" || kind === "folder"
      ? { kind, path }
      : { kind, path, lines, text: text && restoreTags(text), image },
  );
  return { text: restoreTags(event.text), mentions };
}
