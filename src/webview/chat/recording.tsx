import { createContext, type VNode } from "preact";
import { t } from "../../text/l10n";
import { Banner } from "../parts/banner";
import { act } from "./host";

/** Set while the rows are those of the recording. They then offer nothing that acts on a chat or a file. */
export const InRecording = createContext(false);

export function RecordingLink(): VNode {
  return (
    <button class="link" onClick={act("openRecording")}>
      {t("See a scripted example")}
    </button>
  );
}

/** Stands where the message box would. */
export function RecordingNote(): VNode {
  return (
    <div class="recording-note">
      <Banner tone="info" icon="device-camera-video">
        <span>
          <strong>{t("Scripted recording")}</strong>
          <br />
          {t("No model wrote these replies. The tools, test runs and receipt were real.")}
        </span>
        <button class="primary" onClick={act("closeRecording")}>
          {t("Back to your chat")}
        </button>
      </Banner>
    </div>
  );
}
