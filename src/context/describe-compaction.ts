import type { View } from "../transcript/view";

export function describeCompaction({ before, after, summary }: View): string {
  const rounded = (tokens: number): string => (Math.round(tokens / 100) * 100).toLocaleString("en");
  const lacking = summary?.failure ? ` The summary has no new notes from the model. ${summary.failure}` : "";
  return `Compacted from about ${rounded(before)} to ${rounded(after)} tokens.${lacking}`;
}
