import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { t } from "../../../text/l10n";
import { formatDuration } from "../../../text/time";
import { IconButton } from "../../parts/icon";
import { act, post, useMessage } from "../host";
import { EXTENSION_MINUTES } from "../protocol";
import "./live-command.css";

const LINES_SHOWN = 8;
const SOON_S = 15;

/** The last lines of the command that this call waits for. For any other call it draws nothing. */
export function LiveCommand({ callId }: { callId: string }): VNode | null {
  const [live, setLive] = useState<{ recent: string; endsAt?: number }>();
  useMessage("liveCommand", ({ callId: owner, recent, leftMs }) => {
    if (owner === callId)
      setLive({ recent, endsAt: leftMs === undefined ? undefined : performance.now() + leftMs });
  });
  useEffect(() => post({ type: "watchCommand" }), [callId]);
  if (!live) return null;

  const text = lastLines(live.recent);
  return (
    <div class="live" role="group" aria-label={t("Running command")}>
      {text && (
        <div class="output live-output">
          <pre>{text}</pre>
        </div>
      )}
      <div class="live-bar">
        {live.endsAt === undefined ? (
          <span class="muted">{t("Waiting for the job")}</span>
        ) : (
          <>
            <TimeLeft endsAt={live.endsAt} />
            <button class="link" onClick={() => post({ type: "extendCommand", callId })}>
              {t("Add {0} min", EXTENSION_MINUTES)}
            </button>
          </>
        )}
        <IconButton icon="terminal" label={t("Show in the Tally terminal")} onClick={act("showTerminal")} />
      </div>
    </div>
  );
}

function TimeLeft({ endsAt }: { endsAt: number }): VNode {
  const [, setTicks] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTicks((ticks) => ticks + 1), 250);
    return () => clearInterval(timer);
  }, []);
  const seconds = Math.max(Math.ceil((endsAt - performance.now()) / 1000), 0);
  return (
    <span role="timer" class={seconds <= SOON_S ? "warning" : "muted"}>
      {t("{0} left", seconds < 60 ? `${seconds}s` : formatDuration(seconds * 1000))}
    </span>
  );
}

/** A progress bar draws its line again after each carriage return. */
function lastLines(output: string): string {
  const lines = output.trimEnd().split("\n").slice(-LINES_SHOWN);
  return lines.map((line) => line.slice(line.lastIndexOf("\r") + 1)).join("\n");
}
