import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { visible } from "../../text/visible";
import type { Access } from "../../transcript/access";
import type { EventOf } from "../../transcript/events";
import "./approval.css";
import { Diff } from "./diff";
import { isSubmit, post } from "./post";

function questionFor(access: Access): string {
  switch (access.effect) {
    case "read":
      return `Read ${visible(access.path)}?`;
    case "write":
      return `Change ${visible(access.path)}?`;
    case "run":
      return access.cwd === "." ? "Run this command?" : `Run this command in ${visible(access.cwd)}?`;
    case "count":
      return "Make this call?";
  }
}

export function Approval({ ask: { seq: askSeq, access, why } }: { ask: EventOf<"ask"> }): VNode {
  const [reason, setReason] = useState("");
  const reject = (): void =>
    post({ type: "answer", askSeq, allowed: false, reason: reason.trim() || undefined });
  const question = questionFor(access);
  return (
    <div class="approval" role="group" aria-label={question}>
      <strong role="alert">{question}</strong>
      {why && <span class="warning">{why}</span>}
      {access.effect === "write" && <Diff diff={access.diff || "(an empty file)"} />}
      {access.effect === "run" && <pre class="output command">{visible(access.command)}</pre>}
      <div class="buttons">
        <button class="primary" onClick={() => post({ type: "answer", askSeq, allowed: true })}>
          Approve
        </button>
        <button onClick={reject}>Reject</button>
        <input
          aria-label="Reason for rejecting"
          placeholder="Why not? (optional)"
          value={reason}
          onInput={(event) => setReason(event.currentTarget.value)}
          onKeyDown={(event) => isSubmit(event) && reject()}
        />
      </div>
    </div>
  );
}
