import { restoreTags } from "../../text/tags";
import type { UserEvent } from "../../transcript/messages";
import { chipOf } from "./composer/content";
import type { Chip } from "./composer/protocol";

export interface UserRow {
  kind: "user";
  seq: number;
  text: string;
  chips?: Chip[];
  isSteer?: boolean;
  plansFirst?: boolean;
  timeBudgetMs?: number;
  pinned?: boolean;
}

export function userRow(event: UserEvent): UserRow {
  const { seq, at, attachments, plansFirst } = event;
  return {
    kind: "user",
    seq,
    text: restoreTags(event.text),
    ...(plansFirst && { plansFirst }),
    // The time tells this chat's images from those of another.
    ...(attachments && { chips: attachments.map((each, index) => chipOf(each, `${seq}:${index}:${at}`)) }),
    ...(event.type === "user" ? { timeBudgetMs: event.timeBudgetMs } : { isSteer: true }),
  };
}
