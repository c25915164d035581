import type { VNode } from "preact";
import type { EventOf } from "../../../transcript/events";
import { Approval } from "./approval";
import type { Asker } from "./ask-frame";
import { PlanCard } from "./plan-card";
import { Question } from "./question";

export function AskCard({ ask, asker }: { ask: EventOf<"ask">; asker: Asker }): VNode {
  const { seq, access } = ask;
  if (access.effect === "question") return <Question askSeq={seq} {...{ access, asker }} />;
  if (access.effect === "plan") return <PlanCard askSeq={seq} proposed={access} asker={asker} />;
  return <Approval {...{ ask, access, asker }} />;
}
