import { COUNTING_VERSION } from "../block/lines";
import { createConversation } from "../context/conversation";
import type { ChatEvent } from "../transcript/events";

export interface Drill {
  events: ChatEvent[];
  turn: number;
  before: string;
  after: string;
}

/** A line's text up to one of the numbers that the status bar counts, and that number. */
const FIXED_COUNTS = [/^(turn: )(\d+)/m, /^(tool_calls: )(\d+)/m];
const COUNTS = [
  ...FIXED_COUNTS,
  /^(tool_calls: .*; )(\d+)(?= failed)/m,
  /^(todos: )(\d+)/m,
  /^(plan: phase )(\d+)/m,
];

/**
 * A copy of the chat in which one count is off by one, as if a gauge had miscounted. The hashes are
 * made to fit, so that nothing but the recount can catch it. Returns nothing if no turn has a block.
 */
export function plantMiscount(
  original: readonly ChatEvent[],
  random: () => number = Math.random,
): Drill | undefined {
  const pick = <Item>(items: Item[]): Item | undefined => items[Math.floor(random() * items.length)];
  const blocks = original
    .filter((event) => event.type === "status")
    .filter(({ seq }) => original[seq + 1]?.type === "request");
  // The first turn has no messages behind its counts to link to.
  const target = pick(blocks.slice(1)) ?? blocks[0];
  const counts = target?.counting === COUNTING_VERSION ? COUNTS : FIXED_COUNTS;
  const count = target && pick(counts.filter((pattern) => pattern.test(target.text)));
  if (!target || !count) return undefined;

  const text = target.text.replace(
    count,
    (_, lead: string, number: string) => `${lead}${Number(number) + 1}`,
  );
  const conversation = createConversation();
  const events = original.map((event) => {
    let copy = event === target ? { ...target, text } : event;
    if (copy.type === "request" && copy.seq > target.seq && conversation.epoch())
      copy = { ...copy, sha256: conversation.sha256(copy.params) };
    conversation.fold(copy);
    return copy;
  });
  const [lines, changed] = [target.text.split("\n"), text.split("\n")];
  const at = lines.findIndex((line, index) => line !== changed[index]);
  return { events, turn: target.turn, before: lines[at] ?? "", after: changed[at] ?? "" };
}
