import { plural } from "../../text/counts";
import { quote } from "../../text/quote";
import { activeBranch } from "../../transcript/branch";
import type { ChatEvent, EventOf } from "../../transcript/events";
import { notify, type Session } from "../session";
import { historyOf, writesOf } from "./history";

type Restore = EventOf<"review" | "rewind">;

const MAX_LISTED = 40;

export function tellModel(session: Session, event: Restore): void {
  const lines = describeFiles(session.log.events, event);
  const text = [
    headline(event),
    ...lines.slice(0, MAX_LISTED),
    ...(lines.length > MAX_LISTED ? [`${plural(lines.length - MAX_LISTED, "more file")} not listed.`] : []),
    `Read ${event.type === "rewind" ? "any file" : "these"} again before editing.`,
  ];
  notify(session, event.type === "rewind" ? "rewind" : "revert", text.join("\n"));
}

function headline(event: Restore): string {
  if (event.type === "review") {
    if (event.interrupted) return "The user was restoring files when Tally was interrupted.";
    if (event.hunk)
      return "The user chose to revert one hunk of your edits. Do not make it again unless asked.";
    return event.kind !== "undo"
      ? "The user chose to revert edits of yours. Do not make them again unless asked."
      : "The user chose to undo a revert of your edits.";
  }
  const what =
    event.kind === "undo" ? "undid a rewind of the chat" : "rewound the chat, so some turns are not shown";
  return `The user ${what}. Of what commands did, only changes to files can be undone.`;
}

/** Says how each file differs from what the conversation, as it stands, would lead the model to believe. */
function describeFiles(events: readonly ChatEvent[], event: Restore): string[] {
  const history = historyOf(events);
  const branch = activeBranch(events);
  const shown = new Set(branch.map(({ seq }) => seq));
  // The notice of a revert may outlast that of its undoing.
  const saidReverted = new Set<string>();
  for (const each of event.type === "rewind" ? branch : [])
    if (each.type === "review" && each.action === "revert")
      for (const path of each.paths) saidReverted[each.kind === "undo" ? "delete" : "add"](path);
  const standing = new Set([...history.standing.values()].flat());
  for (const { seq } of history.unrecorded) standing.add(seq);

  const done = new Map<string, string>();
  const restored = new Set(event.paths);
  for (const { path } of event.left ?? []) done.set(path, "left as it was");
  for (const { path, after } of writesOf(history, event.writes))
    if (restored.has(path))
      done.set(
        path,
        done.has(path) || (event.type === "review" && event.hunk)
          ? "partly restored"
          : after
            ? "restored"
            : "removed",
      );

  const tallies = new Map([...done.keys()].map((path) => [path, { shown: 0, lacking: 0, unshown: 0 }]));
  const edits = [...history.writes.values()].filter(({ callId }) => callId !== undefined);
  for (const { seq, path } of [...edits, ...history.unrecorded]) {
    // A rewind may have dropped the notices of earlier restores, so it speaks of every file.
    if (event.type === "review" && !done.has(path)) continue;
    const tally = tallies.get(path) ?? { shown: 0, lacking: 0, unshown: 0 };
    tallies.set(path, tally);
    if (shown.has(seq)) tally.shown++;
    if (shown.has(seq) !== standing.has(seq)) tally[shown.has(seq) ? "lacking" : "unshown"]++;
  }

  return [...tallies]
    .map(([path, { shown, lacking, unshown }]) => ({
      path,
      surprises: [
        lacking > 0 &&
          `it lacks ${lacking < shown ? `${lacking} of your ${shown} edits` : shown > 1 ? "your edits" : "your edit"}`,
        lacking === 0 && shown > 0 && saidReverted.has(path) && "the revert of your edits has been undone",
        unshown > 0 && "it may still hold what you wrote in turns that are not shown",
      ].filter((surprise) => surprise !== false),
    }))
    .filter(({ path, surprises }) => done.has(path) || surprises.length > 0)
    .sort((a, b) => b.surprises.length - a.surprises.length)
    .map(
      ({ path, surprises }) =>
        `${quote(path, 300)}: ${[done.get(path) ?? "left as it was", ...surprises].join("; ")}`,
    );
}
