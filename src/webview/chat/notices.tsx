import type { VNode } from "preact";
import { Banner } from "../parts/banner";
import { act, post } from "./post";
import type { ChatFrame } from "./protocol";

/** What stands between the user and a task, or limits it. */
export function Notices({ frame: { blocker, restricted, warnings } }: { frame: ChatFrame }): VNode {
  return (
    <div class="notices">
      {blocker?.kind === "no_folder" && (
        <Banner tone="info">
          <span>Tally works on the files of a folder, and none is open.</span>
          <button class="primary" onClick={act("openFolder")}>
            Open a folder
          </button>
        </Banner>
      )}
      {blocker?.kind === "no_model" && (
        <Banner tone="info" icon="plug">
          <strong>No model is set up</strong>
          <button class="primary" onClick={act("setApiKey")}>
            Use an Anthropic API key
          </button>
          <span class="muted">
            Get one from the <a href="https://console.anthropic.com/settings/keys">Claude Console</a>. It is
            kept in the editor's secret storage.
          </span>
          <button onClick={act("connectServer")}>Connect to a server</button>
          <span class="muted">Ollama, LM Studio, llama.cpp or any other with /v1/messages.</span>
          <button class="link" onClick={act("openRecording")}>
            Look at a recorded chat first
          </button>
        </Banner>
      )}
      {blocker?.kind === "broken" && (
        <Banner tone="error">
          <span>{blocker.message}</span>
          <span class="buttons">
            <button onClick={act("openSettings")}>Settings</button>
            <button onClick={act("newChat")}>New chat</button>
          </span>
        </Banner>
      )}
      {restricted && (
        <Banner tone="warning" icon="workspace-untrusted">
          <strong>Restricted Mode</strong>
          <span>
            Tally can read and search here. Edits, commands, git, skills and workspace rules are off.
          </span>
          <button onClick={act("trust")}>Trust this folder…</button>
        </Banner>
      )}
      {warnings.length > 0 && (
        <Banner tone="warning">
          {warnings.map((warning) => (
            <span>{warning}</span>
          ))}
          <button class="link" onClick={() => post({ type: "dismiss" })}>
            Dismiss
          </button>
        </Banner>
      )}
    </div>
  );
}
