import type { Verdict } from "../../transcript/proof";

/** The icon of each verdict, on the receipt and in the status bar. */
export const VERDICT_LOOKS: Record<Verdict, { name: string; tone: string }> = {
  failing: { name: "error", tone: "error" },
  nothing_to_check: { name: "checklist", tone: "muted" },
  unverified: { name: "question", tone: "warning" },
  review: { name: "eye", tone: "warning" },
  no_worse: { name: "pass", tone: "muted" },
  verified: { name: "pass-filled", tone: "success" },
};
