import { formatDuration } from "../text/time";
import type { ChatEvent } from "../transcript/events";
import type { ProbeName, ReadingOf } from "../transcript/readings";

export interface Line {
  key: string;
  text: string;
  /** It holds the goal, the current item, a limit or an alert, and stays when other lines must go. */
  vital?: boolean;
}

/** What a gauge may know when it writes its lines. Rendering reads no clock and no file. */
export interface View {
  clock: ReadingOf<"clock">;
  /** Quotes a name that the harness did not choose. */
  name: (text: string) => string;
  /** How many entries of an ordinary list there is room for. */
  items: number;
  /** The same for limits and alerts, which give way only when nothing else is left to cut. */
  vital: number;
}

/** A fold over the transcript whose cost for one event does not grow with the chat. */
export interface Gauge {
  fold(event: ChatEvent): void;
  lines(view: View): Line[];
}

/** `"a", "b" and 3 more`. */
export function listOf<Item>(items: readonly Item[], room: number, describe: (item: Item) => string): string {
  const shown = items.slice(0, Math.max(room, 1)).map(describe).join(", ");
  const rest = items.length - Math.max(room, 1);
  return rest > 0 ? `${shown} and ${rest} more` : shown;
}

/** Those of a line's parts that have something to say. */
export function clauses(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join("; ");
}

export function namesOf(names: readonly string[], view: View): string {
  return listOf(names, Math.min(view.items, 5), view.name);
}

/** Empty for a current reading, its age for an old one, and nothing when there is none to show. */
export function ageOf(probe: ProbeName, { clock }: Pick<View, "clock">): string | undefined {
  const late = clock.late.find((entry) => entry.probe === probe);
  if (!late) return "";
  return late.readAt === undefined ? undefined : ` (as of ${formatDuration(clock.now - late.readAt)} ago)`;
}

/** A line from a probe's last reading: with its age if old, `unknown` if there is none, absent if `text` is empty. */
export function probedLine(key: string, probe: ProbeName, view: View, text: string, policy = ""): Line[] {
  const age = ageOf(probe, view);
  if (age === undefined || (age && !text)) return [{ key, text: "unknown" }];
  return text ? [{ key, text: `${text}${age}${policy && ` -> ${policy}`}` }] : [];
}
