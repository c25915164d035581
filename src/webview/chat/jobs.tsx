import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { t } from "../../text/l10n";
import { visible } from "../../text/quote";
import { Icon, IconButton } from "../parts/icon";
import { act, post, useMessage } from "./host";
import type { RunningJob } from "./protocol";
import "./jobs.css";

/** The background jobs that are running. They outlive their task, so the task's Stop does not end them. */
export function Jobs(): VNode | null {
  const [jobs, setJobs] = useState<RunningJob[]>([]);
  useMessage("jobs", (message) => setJobs(message.jobs));
  useEffect(() => post({ type: "watchCommand" }), []);
  if (jobs.length === 0) return null;

  function stop(id: number): void {
    post({ type: "stopJob", id });
    // The button is about to go, and the focus would go with it.
    document.querySelector<HTMLElement>(".composer textarea")?.focus();
  }
  return (
    <ul class="jobs" aria-label={t("Running jobs")}>
      {jobs.map(({ id, command, isStopping }) => (
        <li key={id}>
          <Icon name="loading" tone="muted" />
          <span>{t("Job {0}", id)}</span>
          <span class="clip mono muted" title={visible(command)}>
            {visible(command)}
          </span>
          <IconButton
            icon="terminal"
            label={t("Show job {0} in the terminal", id)}
            onClick={act("showTerminal")}
          />
          <button aria-label={t("Stop job {0}", id)} disabled={isStopping} onClick={() => stop(id)}>
            {t("Stop")}
          </button>
        </li>
      ))}
    </ul>
  );
}
