import { t } from "../../text/l10n";
import { type EventOf, FORM_REFUSED } from "../../transcript/events";

export interface NoteRow {
  kind: "note";
  text: string;
}

const NOTES: Partial<Record<EventOf<"notice">["kind"], string>> = {
  reconcile: t("Tally asked the model to account for what is still open."),
  proof: t("Tally told the model what its checks found."),
  empty_reply: t("The reply was empty or unusable, so Tally asked again."),
  call_as_text: t("The model wrote a tool call as text, so Tally asked for it again."),
  recalled: t("Tally brought back earlier turns that bear on this message."),
  cut_off: t("The reply reached the output limit, so Tally asked for the rest."),
};
const EDITS: Record<EventOf<"todo_edit">["action"], (title: string) => string> = {
  add: (title) => t("You added the todo “{0}”.", title),
  tick: (title) => t("You ticked the todo “{0}”.", title),
  reopen: (title) => t("You reopened the todo “{0}”.", title),
  remove: (title) => t("You removed the todo “{0}”.", title),
};

/** None for a notice that is only of use to the model. */
export function noticeRows({ skill, kind }: EventOf<"notice">): NoteRow[] {
  const text = skill ? t("Loaded the skill “{0}”.", skill.name) : NOTES[kind];
  return text ? [{ kind: "note", text }] : [];
}

export function todoEditRow({ action, title }: EventOf<"todo_edit">): NoteRow {
  return { kind: "note", text: EDITS[action](title) };
}

export function epochRows({ reason }: EventOf<"epoch">): NoteRow[] {
  const text = t("The server refused the request's form, so Tally sent it in another.");
  return reason.startsWith(FORM_REFUSED) ? [{ kind: "note", text }] : [];
}
