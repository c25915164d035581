import { diffArrays } from "diff";
import type { VNode } from "preact";

const tokens = (text: string): string[] => text.match(/[\p{L}\p{N}_]+(?:[.:]\d\w*)*|[^]/gu) ?? [];

/** Exactly `text`, with the words that `other` lacks marked. */
export function ChangedText({
  text,
  other,
  tone = "added",
}: {
  text: string;
  other: string;
  tone?: "added" | "removed";
}): VNode {
  const changes = diffArrays(tokens(other), tokens(text), { timeout: 100 }) ?? [
    { value: [text], added: true, removed: false },
  ];
  return (
    <>
      {changes.map(({ value, added, removed }) =>
        removed ? null : added ? <mark class={tone}>{value.join("")}</mark> : value.join(""),
      )}
    </>
  );
}
