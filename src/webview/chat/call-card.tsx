import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { visible } from "../../text/visible";
import { Icon } from "../parts/icon";
import { Approval } from "./approval";
import { Diff } from "./diff";
import { LiveCommand } from "./live-command";
import { PinButton } from "./pin";
import type { CallRow } from "./rows";

const VERBS = new Map([
  ["read_file", "Read"],
  ["write_file", "Write"],
  ["edit_file", "Edit"],
  ["find_files", "Find"],
  ["search", "Search"],
  ["run_command", "Run"],
  ["job", "Job"],
  ["write_todos", "Todos"],
  ["plan", "Plan"],
  ["advance", "Advance"],
  ["use_skill", "Skill"],
  ["recall", "Recall"],
  ["remember", "Remember"],
]);
const PROSE_TOOLS = ["write_todos", "plan", "advance", "recall", "remember"];

const STATES: Record<CallRow["state"], { name: string; label: string; tone: string }> = {
  queued: { name: "circle-large-outline", label: "Waiting its turn", tone: "muted" },
  asking: { name: "question", label: "Needs approval", tone: "warning" },
  running: { name: "loading", label: "Running", tone: "muted" },
  ok: { name: "check", label: "Done", tone: "success" },
  failed: { name: "error", label: "Failed", tone: "error" },
  not_run: { name: "circle-slash", label: "Not run", tone: "muted" },
};

const UNFINISHED = { name: "debug-pause", label: "Not finished", tone: "muted" };

/** `isLive` is false once no task runs here. A call may still lack its result, if that could not be recorded. */
export function CallCard({ row, isLive }: { row: CallRow; isLive: boolean }): VNode {
  const [isOpen, setOpen] = useState(false);
  const { tool, subject, state, outcome, diff, result, ask } = row;
  const count = (mark: string): number =>
    diff?.split("\n").filter((line) => line.startsWith(mark)).length ?? 0;
  return (
    <div class="call">
      <details onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>
          <Icon {...(isLive || result !== undefined ? STATES[state] : UNFINISHED)} />
          <span class="clip verb">{VERBS.get(tool) ?? tool}</span>
          <span class={`clip muted subject ${PROSE_TOOLS.includes(tool) ? "" : "mono"}`}>{subject}</span>
          {diff && (
            <span class="outcome">
              <span class="success">+{count("+")}</span> <span class="error">−{count("-")}</span>
            </span>
          )}
          {outcome && <span class="outcome muted">{outcome}</span>}
        </summary>
        {isOpen && diff && <Diff diff={diff} />}
        {isOpen && (
          <pre class="output" tabIndex={0}>
            {[tool === "run_command" && `$ ${visible(subject)}`, result ?? "No result yet."]
              .filter(Boolean)
              .join("\n")}
          </pre>
        )}
      </details>
      {row.note && (
        <div class="pin-state muted">
          {row.note.pinned ? "Pinned for this chat" : "No longer pinned"} <PinButton {...row.note} />
        </div>
      )}
      {isLive && ask && <Approval key={ask.seq} ask={ask} />}
      {isLive && state === "running" && <LiveCommand callId={row.callId} />}
    </div>
  );
}
