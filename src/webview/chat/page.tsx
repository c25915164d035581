import { render, type VNode } from "preact";
import { useMemo, useReducer } from "preact/hooks";
import { useHostMessages } from "../parts/host";
import { ignoreSecondClicks } from "../parts/second-clicks";
import "./chat.css";
import { Composer } from "./composer/composer";
import { deltasByFrame } from "./log/deltas-by-frame";
import { Log } from "./log/log";
import { EMPTY_LOG, reduceLog } from "./log/state";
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
          <Composer frame={frame} />
          <Meter />
        </>
      ),
    [frame],
  );
  if (!frame) return null;
  return (
    <div class="chat">
      <Log key={chatId} state={state} frame={frame} />
      {composer}
    </div>
  );
}

ignoreSecondClicks();
render(<Page />, document.getElementById("root") ?? document.body);
