import { restoreTags } from "../../text/tags";
import type { EventOf } from "../../transcript/events";

export interface UserRow {
  kind: "user";
  seq: number;
  text: string;
  timeBudgetMs?: number;
  pinned?: boolean;
}

export function userRow(event: EventOf<"user" | "steer">): UserRow {
  const timeBudgetMs = event.type === "user" ? event.timeBudgetMs : undefined;
  return { kind: "user", seq: event.seq, text: restoreTags(event.text), timeBudgetMs };
}
