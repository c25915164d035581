import { exactCount } from "../text/counts";
import { t } from "../text/l10n";
import type { View } from "../transcript/view";

export function describeCompaction({ before, after, summary }: View): string {
  const rounded = (tokens: number): string => exactCount(Math.round(tokens / 100) * 100);
  const sizes = t("Compacted from about {0} to {1} tokens.", rounded(before), rounded(after));
  return summary?.failure
    ? `${sizes} ${t("The summary has no new notes from the model. {0}", summary.failure)}`
    : sizes;
}
