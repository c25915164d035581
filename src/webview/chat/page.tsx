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

function Page(): VNode | null {
  const [state, dispatch] = useReducer(reduceLog, EMPTY_LOG);
  useHostMessages<ToChat>(useMemo(() => deltasByFrame(dispatch), []));
  const { frame, chatId } = state;
  // It is not drawn again for each token.
  const composer = useMemo(
    () =>
      frame && (
        <>
          <Jobs />
          <Composer frame={frame} />
          <Meter />
        </>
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
      <Log key={chatId} state={state} frame={frame} />
      {composer}
    </div>
  );
}

mount(<Page />);
