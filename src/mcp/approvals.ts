import * as z from "zod";
import { removeServerRules } from "../permissions/remembered";
import { userStore } from "../permissions/store";
import { t } from "../text/l10n";
import { type Definition, fingerprintOf } from "./definitions";

const store = userStore(
  "mcp-approvals.json",
  z.strictObject({ server: z.string(), sha256: z.string(), allowed: z.boolean() }),
);

/** `changed`: the user's answer was for another definition of that name. */
export type Verdict = "approved" | "declined" | "new" | "changed";

export async function verdictOn({ approvalScope, name, sha256 }: Definition): Promise<Verdict> {
  if (approvalScope === undefined) return "approved";
  const answer = (await store.read(approvalScope)).find(({ server }) => server === name);
  if (!answer) return "new";
  if (answer.sha256 !== sha256) return "changed";
  return answer.allowed ? "approved" : "declined";
}

/** Ending or replacing an approval also ends the "Always Allow" rules that were given under it. */
export async function recordAnswer(
  { approvalScope, name, sha256 }: Definition,
  allowed: boolean,
): Promise<void> {
  if (approvalScope === undefined) return;
  const old = (await store.read(approvalScope)).find(({ server }) => server === name);
  if (old?.sha256 === sha256 && old.allowed === allowed) return;
  const endRules = async (): Promise<void> =>
    old && removeServerRules(fingerprintOf(approvalScope, name, old.sha256));
  // If the rules cannot be removed, a withdrawal still holds and a new approval is not given.
  if (allowed) await endRules();
  await store.change(approvalScope, (answers) => [
    ...answers.filter(({ server }) => server !== name),
    { server: name, sha256, allowed },
  ]);
  if (!allowed) await endRules();
}

/** What the user is asked. It goes above the definition's summary. */
export function questionAbout({ id, source, wantsSandbox }: Definition, verdict: Verdict): string {
  if (wantsSandbox)
    return t(
      'The MCP server "{0}" in {1} asks for a sandbox, which Tally cannot give it. Run it without one?',
      id,
      source,
    );
  return verdict === "changed"
    ? t('The MCP server "{0}" in {1} has changed. Allow it?', id, source)
    : t('Allow the MCP server "{0}" that {1} defines?', id, source);
}
