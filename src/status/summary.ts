import type { Line } from "../block/parse";
import { wordCall } from "../block/wording";
import type { ChatFacts } from "../facts/facts";
import type { Setback } from "../facts/trail";
import { plural } from "../text/counts";
import { quote } from "../text/quote";
import { estimateTokens } from "../text/tokens";
import type { Phase, Todo } from "../transcript/facts";
import { nameCall } from "../transcript/tool-traits";

interface SummaryInput {
  facts: ChatFacts;
  /** The block's lines, as they passed the recount. */
  lines: Line[];
  request: string;
  maxTokens: number;
}

/** From roomy to tight: entries of an ordinary list, open todos and phases, and the length of a title. */
const ROOMS = [
  { items: 30, open: 50, title: Infinity },
  { items: 8, open: 50, title: Infinity },
  { items: 3, open: 50, title: Infinity },
  { items: 3, open: 20, title: 100 },
  { items: 1, open: 5, title: 60 },
];

/** The part of a summary that code writes. It needs no model, and every count in it is Tally's own. */
export function summarizeFacts(input: SummaryInput): string {
  const { request, maxTokens, facts } = input;
  // The request itself is always in view, so a long one is not worth its room twice.
  const quoted =
    estimateTokens(request) <= maxTokens
      ? request
      : "It is too long to repeat. It is the user's last message above, in full.";
  let rest = "";
  for (const room of ROOMS) if (estimateTokens((rest = sections(input, room))) <= maxTokens) break;
  return `## ${facts.task.running ? "Current request" : "Last request"}\n${quoted}\n\n${rest}`;
}

function sections({ facts, lines }: SummaryInput, room: (typeof ROOMS)[number]): string {
  const { goal, phases, todos } = facts.plan.current();
  const trail = facts.trail.current();
  const name = (text: string): string => quote(text, room.title);
  const describeItem = (kind: string, item: Todo | Phase): string => {
    const state = "done" in item ? (item.done ? "completed" : "open") : item.status;
    const evidence = facts.plan.evidenceOf(item);
    return `${kind} ${state} ${name(item.title)}${evidence ? ` (${evidence})` : ""}`;
  };
  const isOpen = (todo: Todo): boolean => todo.status !== "completed";
  const state = [
    ...(goal ? [`- goal ${name(goal)}`] : []),
    ...bullets(phases, room.open, (phase) => describeItem("phase", phase)),
    ...bullets(todos.filter(isOpen), room.open, (todo) => describeItem("todo", todo)),
    ...bullets(
      todos.filter((todo) => !isOpen(todo)),
      room.items,
      (todo) => describeItem("todo", todo),
    ),
    ...lines
      .filter(({ key }) => /^(check "|other_checks$|verify_dropped$)/.test(key))
      .map(({ key, text }) => `- ${key}: ${text}`),
  ];
  const section = (heading: string, rows: string[], otherwise: string): string =>
    `## ${heading}\n${rows.join("\n") || otherwise}`;
  return [
    section("Current state", state, "No plan, todos or checks."),
    section(
      "Files changed",
      bullets([...trail.edited].reverse(), room.items, (path) => quote(path, 200)),
      "None by the file tools.",
    ),
    section(
      "Tried and failed",
      bullets([...trail.setbacks.values()].reverse(), room.items, describeSetback),
      "No call is still failing.",
    ),
  ].join("\n\n");
}

function describeSetback({ call, failure, exit, times, turn }: Setback): string {
  const cause = exit === undefined ? failure : `exit ${exit}`;
  return `${wordCall(nameCall(call), (text) => quote(text, 120))}: ${cause}, ${plural(times, "time")}, last at turn ${turn}`;
}

function bullets<Item>(items: Item[], room: number, describe: (item: Item) => string): string[] {
  const rest = items.length > room ? [`- and ${items.length - room} more`] : [];
  return [...items.slice(0, room).map((item) => `- ${describe(item)}`), ...rest];
}
