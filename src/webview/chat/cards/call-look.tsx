import type { VNode } from "preact";
import { t } from "../../../text/l10n";
import { Icon } from "../../parts/icon";
import { kindOfAsk } from "../asks";
import type { CallRow } from "../call-row";

const VERBS = new Map([
  ["read_file", t("Read")],
  ["write_file", t("Write")],
  ["edit_file", t("Edit")],
  ["find_files", t("Find")],
  ["search", t("Search")],
  ["run_command", t("Run")],
  ["check", t("Check")],
  ["job", t("Job")],
  ["write_todos", t("Todos")],
  ["plan", t("Plan")],
  ["advance", t("Advance")],
  ["use_skill", t("Skill")],
  ["recall", t("Recall")],
  ["remember", t("Remember")],
  ["ask_user", t("Question")],
  ["web_fetch", t("Fetch")],
  ["delegate", t("Delegate")],
]);

const STATES: Record<CallRow["state"], { name: string; label: string; tone: string }> = {
  queued: { name: "circle-large-outline", label: t("Waiting its turn"), tone: "muted" },
  asking: { name: "question", label: t("Needs approval"), tone: "warning" },
  running: { name: "loading", label: t("Running"), tone: "muted" },
  ok: { name: "check", label: t("Done"), tone: "success" },
  compared: { name: "history", label: t("Done"), tone: "muted" },
  doubtful: { name: "warning", label: t("Done, but a check has no result"), tone: "warning" },
  failed: { name: "error", label: t("Failed"), tone: "error" },
  not_run: { name: "circle-slash", label: t("Not run"), tone: "muted" },
};

const UNFINISHED = { name: "debug-pause", label: t("Not finished"), tone: "muted" };

const ASKING = {
  question: t("Needs your answer"),
  plan: t("Needs your review"),
  approval: t("Needs approval"),
};

export function nameOfTool(tool: string): { name: string; server?: string } {
  const [, server, name = VERBS.get(tool) ?? tool] = /^mcp__(.+?)__(.+)$/.exec(tool) ?? [];
  return { name, server };
}

export function StateIcon({
  of: { state, isFinished, ask },
  isLive,
}: {
  of: Pick<CallRow, "state" | "isFinished" | "ask">;
  isLive: boolean;
}): VNode {
  if (!isLive && !isFinished) return <Icon {...UNFINISHED} />;
  return <Icon {...STATES[state]} {...(ask && { label: ASKING[kindOfAsk(ask)] })} />;
}

export function Warnings({ warnings = [] }: { warnings?: string[] }): VNode {
  return (
    <>
      {warnings.map((warning) => (
        <div class="remark warning">
          <Icon name="warning" /> {warning}
        </div>
      ))}
    </>
  );
}
