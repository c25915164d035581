import { t, tCount } from "../text/l10n";
import { quote } from "../text/quote";
import { type Concern, type FilePlan, needsWrite } from "./file-plan";
import type { RestorePlan } from "./plan";

/** In each of the lists. */
export const MAX_FILES_SHOWN = 8;
const MAX_COMMANDS = 3;

export function describeConcerns({ concerns, current }: FilePlan): string {
  const words: Record<Concern, string> = {
    changed: current ? t("other changes to it would be lost") : t("it has been deleted or moved since"),
    outside: t("it is outside the workspace"),
    git: t("it is part of .git"),
    hard_link: t("it has other names (hard links)"),
  };
  return concerns.map((concern) => words[concern]).join(t(", and "));
}

export function describeEffect({ current, target, counts, merged, unsaved, concerns }: FilePlan): string {
  if (!target) return unsaved ? t("remove, with its unsaved typing") : t("remove");
  return [
    current ? `+${counts.added} −${counts.removed}` : t("bring back"),
    merged && t("keeping the other changes"),
    unsaved && (concerns.includes("changed") ? t("over unsaved typing") : t("saved")),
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
        tCount(
          messages.leaving,
          "The chat loses {0} message of yours, with the replies.",
          "The chat loses {0} messages of yours, with the replies.",
        ),
      messages.returning > 0 &&
        tCount(
          messages.returning,
          "The chat gets back {0} message of yours.",
          "The chat gets back {0} messages of yours.",
        ),
      writes.length === 0 && t("No file changes."),
    ]
      .filter(Boolean)
      .join(" "),
    list(
      t("Files that go back:"),
      plain.map((file) => `${name(file)}: ${describeEffect(file)}`),
    ),
    list(
      t("Left alone unless you say otherwise:"),
      asked.map((file) => `${name(file)}: ${describeConcerns(file)}`),
    ),
    list(
      t("Cannot be restored:"),
      blocked.map((file) => `${name(file)}: ${file.why}`),
    ),
    isRewind &&
      (list(
        t("What commands did is not undone:"),
        commands.map((command) => quote(command)),
        MAX_COMMANDS,
      ) ||
        t("What commands did is not undone.")),
    t("You can undo this from the chat."),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function list(heading: string, items: string[], most = MAX_FILES_SHOWN): string {
  const shown =
    items.length > most ? [...items.slice(0, most), t("and {0} more", items.length - most)] : items;
  return items.length > 0 ? [heading, ...shown.map((item) => `• ${item}`)].join("\n") : "";
}
