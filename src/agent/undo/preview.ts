import { plural } from "../../text/plural";
import { quote } from "../../text/quote";
import { type Concern, type FilePlan, needsWrite } from "./file-plan";
import type { RestorePlan } from "./plan";

/** In each of the lists. */
export const MAX_FILES_SHOWN = 8;
const MAX_COMMANDS = 3;

const CONCERNS: Record<Concern, string> = {
  changed: "other changes to it would be lost",
  outside: "it is outside the workspace",
  git: "it is part of .git",
  hard_link: "it has other names (hard links)",
};

export function describeConcerns({ concerns, current }: FilePlan): string {
  return concerns
    .map((concern) =>
      concern === "changed" && !current ? "it has been deleted or moved since" : CONCERNS[concern],
    )
    .join(", and ");
}

export function describeEffect({ current, target, counts, merged, unsaved, concerns }: FilePlan): string {
  if (!target) return unsaved ? "remove, with its unsaved typing" : "remove";
  return [
    current ? `+${counts.added} −${counts.removed}` : "bring back",
    merged && "keeping the other changes",
    unsaved && (concerns.includes("changed") ? "over unsaved typing" : "saved"),
  ]
    .filter(Boolean)
    .join(", ");
}

/** The plan in words, for the user to agree to. */
export function describePlan({ request, files, blocked, messages, commands }: RestorePlan): string {
  const writes = files.filter(needsWrite);
  const plain = writes.filter(({ concerns }) => concerns.length === 0);
  const asked = writes.filter(({ concerns }) => concerns.length > 0);
  const name = ({ path }: { path: string }): string => quote(path, 120);
  const isRewind = request.kind === "rewind";
  return [
    [
      messages.leaving > 0 &&
        `The chat loses ${plural(messages.leaving, "message")} of yours, with the replies.`,
      messages.returning > 0 && `The chat gets back ${plural(messages.returning, "message")} of yours.`,
      writes.length === 0 && "No file changes.",
    ]
      .filter(Boolean)
      .join(" "),
    list(
      "Files that go back:",
      plain.map((file) => `${name(file)}: ${describeEffect(file)}`),
    ),
    list(
      "Left alone unless you say otherwise:",
      asked.map((file) => `${name(file)}: ${describeConcerns(file)}`),
    ),
    list(
      "Cannot be restored:",
      blocked.map((file) => `${name(file)}: ${file.why}`),
    ),
    isRewind &&
      (list(
        "What commands did is not undone:",
        commands.map((command) => quote(command)),
        MAX_COMMANDS,
      ) ||
        "What commands did is not undone."),
    "You can undo this from the chat.",
  ]
    .filter(Boolean)
    .join("\n\n");
}

function list(heading: string, items: string[], most = MAX_FILES_SHOWN): string {
  const shown = items.length > most ? [...items.slice(0, most), `and ${items.length - most} more`] : items;
  return items.length > 0 ? [heading, ...shown.map((item) => `• ${item}`)].join("\n") : "";
}
