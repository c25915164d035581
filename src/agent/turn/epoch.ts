import { afterRejectedThinking } from "../../context/delivery";
import { profileOf } from "../../models/profile";
import { protocolOf, type Quirk, withQuirks } from "../../models/quirks";
import { type EventOf, FORM_REFUSED, type ToolSpec } from "../../transcript/events";
import { offeredTools } from "../calls/offer";
import { currentWindow } from "../current-settings";
import type { Session } from "../session";
import type { AgentSettings } from "../settings";

/** What stays the same throughout an epoch. */
export type Frozen = Omit<EventOf<"epoch">, "type" | "seq" | "at" | "reason" | "view" | "usage">;

export function frozenFor(
  session: Session,
  settings: AgentSettings,
  { tokens } = currentWindow(session, settings),
): Frozen {
  const { log, state } = session;
  // Some gateways take the key in the URL, and the epoch is compared as it was logged.
  const target = { endpoint: log.redact(settings.endpoint.url), model: settings.model };
  const { prefixBound, images, contextWindow } = profileOf(settings.model, settings.profile);
  const { quirks = [] } = settings.endpoint;
  const [provider, last] = [protocolOf(settings.endpoint), state.lastEpoch];
  const isSame =
    last?.provider === provider && last.endpoint === target.endpoint && last.model === target.model;
  // The user's pinned rules bind a subagent too. It reads the files by itself.
  const inherited = session.parent?.session.state.pins.all().filter(({ path }) => !path) ?? [];
  return {
    provider,
    ...target,
    quirks: quirks.length > 0 ? [...quirks] : undefined,
    reasoningSince:
      provider === "openai" && !prefixBound
        ? isSame
          ? (last.reasoningSince ?? last.seq)
          : log.events.length
        : undefined,
    price: settings.reportedPrice,
    system: session.agent.prompt,
    tools: offeredTools(session, tokens).map(({ spec }) => spec),
    ...state.delivery.choose(settings.strategy, { ...target, prefixBound }),
    images,
    pinned: [...state.pins.all(), ...inherited].map((each) => ({ ...each, text: log.redact(each.text) })),
    window: { configured: contextWindow, tokens },
  };
}

export function ensureEpoch(session: Session, settings: AgentSettings): EventOf<"epoch"> {
  const { log, state } = session;
  const next = frozenFor(session, settings);
  const current = state.conversation.epoch();
  const reason = current
    ? whyNewEpoch(current, next)
    : state.lastEpoch
      ? "the chat was rewound"
      : "the chat began";
  return current && !reason ? current : log.append({ type: "epoch", reason: reason ?? "", ...next });
}

/** On record at once, so that it also holds when the task ends before its next turn. */
export function dropRejectedThinking(session: Session, settings: AgentSettings): void {
  const next = frozenFor(session, settings);
  const reason = "the server rejected earlier thinking";
  const delivery = afterRejectedThinking(settings.strategy, next);
  const reasoningSince = next.reasoningSince === undefined ? undefined : session.log.events.length;
  session.log.append({ type: "epoch", reason, ...next, ...delivery, reasoningSince });
}

/** The next request is made in the form that the server asked for, and so are all later ones of the chat. */
export function adaptToQuirk(session: Session, settings: AgentSettings, quirk: Quirk): void {
  const endpoint = withQuirks(settings.endpoint, settings.model, [quirk]);
  const reason = `${FORM_REFUSED} (${quirk})`;
  session.log.append({ type: "epoch", reason, ...frozenFor(session, { ...settings, endpoint }) });
}

function whyNewEpoch(current: Frozen, next: Frozen): string | undefined {
  if (current.provider !== next.provider) return "the provider changed";
  if (current.endpoint !== next.endpoint) return "the server changed";
  if (current.model !== next.model) return "the model changed";
  if (!isSameList(current.quirks, next.quirks, Object.is)) return "the server's quirks changed";
  if (next.price && !current.price) return "the server gave its price";
  if (current.strategy !== next.strategy || (current.replayThinking && !next.replayThinking))
    return "the delivery strategy changed";
  if (current.system !== next.system) return "the system prompt changed";
  if (!isSameList(current.tools, next.tools, (a, b) => jsonOf(a) === jsonOf(b))) return "the tools changed";
  if (current.images !== next.images || current.window?.configured !== next.window?.configured)
    return "the model's profile changed";
  return isSameList(current.pinned, next.pinned, (a, b) => a.text === b.text && a.path === b.path)
    ? undefined
    : "the pinned rules changed";
}

function isSameList<Item>(a: Item[] = [], b: Item[] = [], isSame: (a: Item, b: Item) => boolean): boolean {
  return a.length === b.length && a.every((item, at) => isSame(item, b[at] as Item));
}

/** The tools are compared twice a turn, and with MCP servers they can be a quarter of the window. */
const knownJson = new WeakMap<ToolSpec, string>();

function jsonOf(tool: ToolSpec): string {
  const json = knownJson.get(tool) ?? JSON.stringify(tool);
  knownJson.set(tool, json);
  return json;
}
