import { createHash } from "node:crypto";
import type { Message } from "../models/model";

/** The SHA-256 of a request body's JSON, at a cost that does not grow with the history. */
export interface BodyHasher {
  /** How many of the first messages are hashed for good. */
  settled(): number;
  /**
   * `messages` are those after the settled ones, and the first `final` of them will never change.
   * `rest` holds the fields that follow the messages.
   */
  digest(messages: Message[], final: number, rest: object): string;
}

/** `head` holds the fields that come before the messages. */
export function createBodyHasher(head: object): BodyHasher {
  const hash = createHash("sha256").update(`${JSON.stringify(head).slice(0, -1)},"messages":[`);
  let settled = 0;
  // A message is hashed twice, first as part of the tail and then for good.
  let lastSeen = new Map<Message, string>();
  return {
    settled: () => settled,
    digest(messages, final, rest) {
      lastSeen = new Map(
        messages.map((message) => [message, lastSeen.get(message) ?? JSON.stringify(message)]),
      );
      const pieces = [...lastSeen.values()].map((json, index) => (settled + index > 0 ? `,${json}` : json));
      hash.update(pieces.slice(0, final).join(""));
      settled += final;
      const ending = `${pieces.slice(final).join("")}],${JSON.stringify(rest).slice(1)}`;
      return hash.copy().update(ending).digest("hex");
    },
  };
}
