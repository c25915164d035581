import * as z from "zod";
import { userStore } from "../permissions/store";
import { t } from "../text/l10n";
import type { Definition } from "./definitions";

const store = userStore(
  "mcp-approvals.json",
  z.strictObject({ server: z.string(), sha256: z.string(), allowed: z.boolean() }),
);

/** `changed`: the user's answer was for another definition of that name. */
export type Verdict = "approved" | "declined" | "new" | "changed";

export async function verdictOn({ root, name, sha256 }: Definition): Promise<Verdict> {
  if (root === undefined) return "approved";
  const answer = (await store.read(root)).find(({ server }) => server === name);
  if (!answer) return "new";
  if (answer.sha256 !== sha256) return "changed";
  return answer.allowed ? "approved" : "declined";
}

export async function recordAnswer({ root, name, sha256 }: Definition, allowed: boolean): Promise<void> {
  if (root === undefined) return;
  await store.change(root, (answers) => [
    ...answers.filter(({ server }) => server !== name),
    { server: name, sha256, allowed },
  ]);
}

/** What the user is asked. It goes above the definition's summary. */
export function questionAbout({ id, source }: Definition, verdict: Verdict): string {
  return verdict === "changed"
    ? t('The MCP server "{0}" in {1} has changed. Allow it?', id, source)
    : t('Allow the MCP server "{0}" that {1} defines?', id, source);
}
