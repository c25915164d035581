import { LEAST_USEFUL_WINDOW } from "../../context/window";
import { windowThatCut } from "../../context/truncation";
import { catalogued } from "../../models/catalogue";
import { isVendor } from "../../models/endpoint";
import type { ModelInfo, ModelReply, RequestBody } from "../../models/model";
import { outputLimitIn, profileOf } from "../../models/profile";
import { describeModel, pingModel, providerOf } from "../../models/provider";
import { withQuirks } from "../../models/quirks";
import { within } from "../../tools/within";
import type { EventOf, StopReason } from "../../transcript/events";
import { TURN_WAIT_MS } from "../observe/observe";
import type { Session } from "../session";
import type { AgentSettings } from "../settings";

/** What the server has said about a chat's model. Whatever of it shapes a request is logged with the epoch. */
interface Reported {
  target: string;
  isAnswered: boolean;
  info?: ModelInfo;
  /** The task that last asked before its first turn, and the one that last asked after a reply. */
  askedBy?: AbortSignal;
  confirmedBy?: AbortSignal;
  /** It names no window even for a loaded model, as for one that it only passes requests on to. */
  loadedInVain?: boolean;
  warnedOf?: number;
}

export interface Truncation {
  windowTokens: number;
  message: string;
}

const ANSWER_WAIT_MS = 3000;
/** The user may well have started the server anew since, with another window. */
const LACKED_ROOM: StopReason[] = ["budget_too_small", "context_full"];

const reportedOf = new WeakMap<Session["log"], Reported>();

const targetOf = ({ endpoint, model }: AgentSettings): string =>
  JSON.stringify([endpoint.provider, endpoint.url, model]);

function reportedFor({ log }: Session, settings: AgentSettings): Reported {
  const target = targetOf(settings);
  const known = reportedOf.get(log);
  const reported = known?.target === target ? known : { target, isAnswered: false };
  reportedOf.set(log, reported);
  return reported;
}

function lastTaskEnded({ log }: Session, reasons: StopReason[]): boolean {
  const end = log.events.findLast((event) => event.type === "task_end");
  return !!end && reasons.includes(end.reason);
}

/** An answer that comes after the wait applies from the next turn. */
async function ask(session: Session, settings: AgentSettings, signal: AbortSignal): Promise<void> {
  const reported = reportedFor(session, settings);
  // The turn needs the SDK anyway, so loading it is no part of the wait.
  await providerOf(settings.endpoint);
  const answer = describeModel(settings.endpoint, settings.model, signal).then((info) => {
    if (!signal.aborted)
      Object.assign(reported, {
        isAnswered: true,
        info: info ? { ...reported.info, ...info } : reported.info,
      });
  });
  // The profiles know a vendor's models well enough for one turn, and a server that said nothing may never.
  const saidNothing = reported.isAnswered && !reported.info;
  const waitMs = isVendor(settings.endpoint) || saidNothing ? TURN_WAIT_MS : ANSWER_WAIT_MS;
  await within(answer, Math.max(waitMs, session.host.probeWaitMs ?? 0), signal);
}

/** The turn would wait for the loading anyway, and would be sent blind to a server that cuts it. */
async function loadAndAsk(session: Session, settings: AgentSettings, signal: AbortSignal): Promise<void> {
  const reported = reportedFor(session, settings);
  try {
    await pingModel(settings.endpoint, settings.model, signal);
  } catch {
    // The turn's own request will report it.
    return;
  }
  await ask(session, settings, signal);
  reported.loadedInVain = !reported.info?.contextWindow && !signal.aborted;
}

/** Asks the server about the model: once for a chat, and again at the start of a task if the answer may have changed. */
export async function askAboutModel(
  session: Session,
  settings: AgentSettings,
  task: AbortSignal,
): Promise<void> {
  const reported = reportedFor(session, settings);
  if (reported.askedBy !== task) {
    reported.askedBy = task;
    // llama.cpp gives no list while it loads its model.
    const mayHaveChanged =
      !reported.info || reported.info.loader || lastTaskEnded(session, ["error", ...LACKED_ROOM]);
    if (mayHaveChanged) await ask(session, settings, task);
    if (reported.info?.loader && !reported.info.contextWindow && !reported.loadedInVain)
      await loadAndAsk(session, settings, task);
  }
  warnIfSmall(session, reported);
}

function warnIfSmall({ host }: Session, reported: Reported): void {
  const { loader, contextWindow = Infinity } = reported.info ?? {};
  if (!loader || contextWindow >= LEAST_USEFUL_WINDOW || reported.warnedOf === contextWindow) return;
  reported.warnedOf = contextWindow;
  host.onWarning?.(
    `${loader} runs this model with a context window of only ${contextWindow} tokens. ${howToWiden(loader)}`,
    async () =>
      reported.info?.contextWindow === contextWindow && reported.target === targetOf(await host.settings()),
  );
}

export function isSameTarget({ endpoint, model }: EventOf<"epoch">, settings: AgentSettings): boolean {
  return endpoint === settings.endpoint.url && model === settings.model;
}

/** The settings, with what the server has said so far filling in what the user did not set. */
export function withReported(session: Session, settings: AgentSettings): AgentSettings {
  const { isAnswered, info } = reportedFor(session, settings);
  const epoch = session.state.lastEpoch;
  const isOpen = !isAnswered || (info?.loader && !info.contextWindow);
  const isSameModel =
    epoch?.model === settings.model && epoch.endpoint === session.log.redact(settings.endpoint.url);
  // Until it says, the last epoch's figures hold: a guess in between would cost the cache twice.
  const last =
    isOpen && isSameModel && !lastTaskEnded(session, LACKED_ROOM)
      ? { contextWindow: epoch.window?.configured, images: info?.images ?? epoch.images, loader: undefined }
      : {};
  const endpoint = withQuirks(settings.endpoint, settings.model, isSameModel ? epoch.quirks : []);
  return withInfo({ ...settings, endpoint }, { ...info, ...last });
}

/** For a request outside any task. */
export async function settingsAsReported(
  settings: AgentSettings,
  signal: AbortSignal,
): Promise<AgentSettings> {
  return withInfo(settings, (await describeModel(settings.endpoint, settings.model, signal)) ?? {});
}

function withInfo(settings: AgentSettings, info: Partial<ModelInfo>): AgentSettings {
  const { model, endpoint } = settings;
  const usual = profileOf(model, {}, endpoint.url);
  const isUnlisted = !catalogued(model).maxOutputTokens;
  const guessed =
    isUnlisted && info.contextWindow ? outputLimitIn(info.contextWindow) : usual.maxOutputTokens;
  const { contextWindow = info.contextWindow ?? usual.contextWindow } = settings.profile ?? {};
  return {
    ...settings,
    reportedPrice: info.price,
    effort: info.efforts?.length === 0 ? undefined : settings.effort,
    profile: {
      images: info.images ?? usual.images,
      maxOutputTokens: info.maxOutputTokens ?? guessed,
      ...settings.profile,
      // No setting of ours makes such a server's window larger, and it would not refuse what does not fit.
      contextWindow: Math.min(contextWindow, (info.loader && info.contextWindow) || Infinity),
    },
  };
}

/** Whether the server answered only a part of the last request. If so, the user is told. */
export async function findTruncation(
  session: Session,
  settings: AgentSettings,
  { body, reply }: { body: RequestBody; reply: ModelReply },
  task: AbortSignal,
): Promise<Truncation | undefined> {
  const reported = reportedFor(session, settings);
  if (reported.info?.loader && reported.confirmedBy !== task) {
    // This request may have made it load the model again, with another window.
    reported.confirmedBy = task;
    await ask(session, settings, task);
  }
  const { loader, contextWindow } = reported.info ?? {};
  // The vendors, and the others that name their window, refuse a request that is too large for it.
  const { endpoint } = settings;
  if (endpoint.provider === "editor" || isVendor(endpoint) || (contextWindow && !loader)) return undefined;
  const answered = { events: session.log.events, messages: body.messages, usage: reply.usage };
  const windowTokens = windowThatCut(answered, contextWindow);
  if (!windowTokens) return void warnIfSmall(session, reported);
  const message = `The server cut the request to fit a context window of ${windowTokens} tokens without saying so, and Tally set the reply aside. ${howToWiden(loader)}`;
  reported.warnedOf = windowTokens;
  session.host.onWarning?.(message);
  return { windowTokens, message };
}

function howToWiden(loader: ModelInfo["loader"]): string {
  if (loader === "LM Studio") return "Load the model again with a context length of 32768 or more.";
  return loader === "Ollama"
    ? "Restart Ollama with OLLAMA_CONTEXT_LENGTH=32768, or raise the context length in its settings."
    : "Give the model a larger window on the server. For Ollama, restart it with OLLAMA_CONTEXT_LENGTH=32768.";
}
