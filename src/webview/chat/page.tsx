import type { VNode } from "preact";
import { useMemo, useReducer } from "preact/hooks";
import { mount, useHostMessages } from "../parts/host";
import "./chat.css";
import { Composer } from "./composer/composer";
import { Jobs } from "./jobs";
import { Log } from "./log/log";
import { deltasByFrame, EMPTY_LOG, reduceLog } from "./log/state";
import { Meter } from "./meter";
import type { ToChat } from "./protocol";
import { InRecording, RecordingNote } from "./recording";

function Page(): VNode | null {
  const [state, dispatch] = useReducer(reduceLog, EMPTY_LOG);
  useHostMessages<ToChat>(useMemo(() => deltasByFrame(dispatch), []));
  const { frame, chatId } = state;
  // It is not drawn again for each token.
  const composer = useMemo(
    () =>
      frame && (
        // Behind the recording it is only hidden, so that it keeps all that was typed.
        <div class="chat-foot" hidden={frame.isRecording}>
          <Jobs />
          <Composer frame={frame} />
          <Meter />
        </div>
      ),
    [frame],
  );
  if (!frame) return null;
  return (
    <div class="chat">
      {frame.title && (
        <header class="chat-title" title={frame.title}>
          {frame.title}
        </header>
      )}
      <InRecording.Provider value={frame.isRecording}>
        <Log key={chatId} state={state} frame={frame} />
      </InRecording.Provider>
      {frame.isRecording && <RecordingNote />}
      {composer}
    </div>
  );
}

mount(<Page />);
