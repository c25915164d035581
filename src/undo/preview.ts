import { t, tCount } from "../text/l10n";
import { quote } from "../text/quote";
import { restoreTags } from "../text/tags";
import { type CallName, traitsOf } from "../transcript/tool-traits";
import { isSame } from "../workspace/content";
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
    source: t("it was moved from a file that does not go back"),
    chat: t("it changed while another chat was writing, so the change may be that one's"),
    job: t("it changed while a job ran, so the change may be yours"),
    check: t("it changed while a check ran, so the change may be yours"),
    saved: t("you saved it while a command ran"),
    commit: t("it came with a move to another commit"),
    moved: t("it was moved here from a place that Tally keeps no copy of"),
    interrupted: t("it may have changed after Tally was interrupted, so the change may be yours"),
  };
  return concerns.map((concern) => words[concern]).join(t(", and "));
}

export function describeEffect({
  current,
  target,
  counts,
  merged,
  unsaved,
  concerns,
  mode,
}: FilePlan): string {
  if (!target) return unsaved ? t("remove, with its unsaved typing") : t("remove");
  return [
    current ? !isSame(current, target) && `+${counts.added} −${counts.removed}` : t("bring back"),
    current && mode !== undefined && t("mode {0}", mode.toString(8)),
    merged && t("keeping the other changes"),
    unsaved && (concerns.includes("changed") ? t("over unsaved typing") : t("saved")),
  ]
    .filter(Boolean)
    .join(", ");
}

/** A command by its text, and any other call by its tool. */
function describeCall({ tool, subject = "" }: CallName): string {
  return tool ?? quote(restoreTags(subject), 60);
}

/** The plan in words, for the user to agree to. Each list shows at most `most` files. */
export function describePlan(plan: RestorePlan, most = MAX_FILES_SHOWN): string {
  const { files, blocked, messages, commands } = plan;
  const writes = files.filter(needsWrite);
  const plain = writes.filter(({ concerns }) => concerns.length === 0);
  const asked = writes.filter(({ concerns }) => concerns.length > 0);
  const name = ({ path }: { path: string }): string => quote(path, 120);
  // Edits are the usual cause, and need no mention.
  const cause = ({ calls }: FilePlan): string => {
    const [first] = calls.filter(({ tool }) => !tool || !traitsOf(tool).file).map(describeCall);
    if (!first) return "";
    return ` (${calls.length > 1 ? t("by {0} and {1} more", first, calls.length - 1) : t("by {0}", first)})`;
  };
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
      plain.map((file) => `${name(file)}: ${describeEffect(file)}${cause(file)}`),
      most,
    ),
    list(
      t("Left alone unless you say otherwise:"),
      asked.map((file) => `${name(file)}: ${describeConcerns(file)}${cause(file)}`),
      most,
    ),
    list(
      t("Cannot be restored:"),
      blocked.map((file) => `${name(file)}: ${file.why}`),
      most,
    ),
    list(
      t(
        "Not undone, if these commands changed them: ignored files, files over 16 MB, commits and branches, and anything outside the workspace.",
      ),
      commands.map((command) => quote(command)),
      MAX_COMMANDS,
    ),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function list(heading: string, items: string[], most: number): string {
  const shown =
    items.length > most ? [...items.slice(0, most), t("and {0} more", items.length - most)] : items;
  return items.length > 0 ? [heading, ...shown.map((item) => `• ${item}`)].join("\n") : "";
}
