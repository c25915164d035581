import type { ComponentChildren, VNode } from "preact";
import { t, tCount } from "../../text/l10n";
import { Banner } from "./banner";
import { IconButton } from "./icon";
import type { Overview, TurnBrief } from "./panel-protocol";
import "./panel.css";
import { post } from "./use-panel";

interface Props {
  overview: Overview;
  briefs: TurnBrief[];
  tools: ComponentChildren;
  /** Above the timeline, across the panel's width. */
  top?: ComponentChildren;
  timeline: ComponentChildren;
  children: ComponentChildren;
}

const ORIGINS: Record<Overview["origin"], string> = {
  chat: t("This chat"),
  subagent: t("Subagent"),
  file: t("Read-only file"),
  recording: t("Scripted recording"),
  drill: t("Drill copy"),
};

export function PanelFrame({ overview, briefs, tools, top, timeline, children }: Props): VNode {
  const { title, origin, isScripted, problem } = overview;
  return (
    <div class="panel">
      <header>
        <span class="badge">{ORIGINS[origin]}</span>
        <h1 class="clip" title={title}>
          {title}
        </h1>
        <span class="muted">{tCount(briefs.length, "{0} turn", "{0} turns")}</span>
        <div class="buttons">
          {briefs.length > 0 && tools}
          <IconButton
            icon="folder-opened"
            label={t("Open a transcript")}
            onClick={() => post({ type: "openTranscript" })}
          />
        </div>
      </header>
      <div class="top">
        {isScripted && (
          <Banner tone="info" icon="device-camera-video">
            {t(
              "The replies and token counts come from a script, not a model. The tools, test runs and status blocks were real.",
            )}
          </Banner>
        )}
        {problem && <Banner tone="warning">{problem}</Banner>}
        {briefs.length > 0 && top}
      </div>
      {briefs.length > 0 ? (
        <div class="split">
          <nav>{timeline}</nav>
          <main>{children}</main>
        </div>
      ) : (
        <main class="empty">
          <p class="muted">
            {problem ? t("No turn could be read.") : t("Turns appear here once a task has begun.")}
          </p>
          <button onClick={() => post({ type: "openRecording" })}>{t("See a scripted example")}</button>
        </main>
      )}
    </div>
  );
}
