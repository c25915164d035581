import type { VNode } from "preact";
import { t } from "../../../text/l10n";
import { readable } from "../../../text/quote";
import { Banner } from "../../parts/banner";
import { act, post } from "../host";
import type { ChatFrame } from "../protocol";
import { RecordingLink } from "../recording";

/** What stands between the user and a task, or limits it. */
export function Notices({ frame: { blocker, restricted, warnings } }: { frame: ChatFrame }): VNode {
  return (
    <div class="notices">
      {blocker?.kind === "no_folder" && (
        <Banner tone="info">
          <span>{t("Tally works on the files of a folder, and none is open.")}</span>
          <button class="primary" onClick={act("openFolder")}>
            {t("Open a folder")}
          </button>
          <RecordingLink />
        </Banner>
      )}
      {blocker?.kind === "no_model" && (
        <Banner tone="info" icon="plug">
          <strong>{t("No model is set up")}</strong>
          <span>
            {t("Use a key from Anthropic or OpenAI, a server such as Ollama, or the editor's own models.")}
          </span>
          <button class="primary" onClick={act("connectServer")}>
            {t("Connect a model")}
          </button>
          <RecordingLink />
        </Banner>
      )}
      {blocker?.kind === "broken" && (
        <Banner tone="error">
          <span>{readable(blocker.message)}</span>
          <span class="buttons">
            <button onClick={act("openSettings")}>{t("Settings")}</button>
            <button onClick={act("newChat")}>{t("New chat")}</button>
          </span>
        </Banner>
      )}
      {restricted && (
        <Banner tone="warning" icon="workspace-untrusted">
          <strong>{t("Restricted Mode")}</strong>
          <span>
            {t("Tally can read and search here. Edits, commands, git, skills and workspace rules are off.")}
          </span>
          <button onClick={act("trust")}>{t("Trust this folder…")}</button>
        </Banner>
      )}
      {warnings.length > 0 && (
        <Banner tone="warning">
          {warnings.map((warning) => (
            <span>{readable(warning)}</span>
          ))}
          <button class="link" onClick={() => post({ type: "dismiss" })}>
            {t("Dismiss")}
          </button>
        </Banner>
      )}
    </div>
  );
}
