import { wordCall } from "../../block/wording";
import { plural } from "../../text/counts";
import { quote, quoteWhole } from "../../text/quote";
import { type Report, ToolError } from "../../tools/tool";
import { answerIn } from "../../transcript/answer";
import { callsOf } from "../../transcript/messages";
import { nameCall } from "../../transcript/tool-traits";
import type { Ending } from "../hooks";
import type { Session } from "../session";

/** Few reports are longer. */
const AMPLE_TOKENS = 4000;
const TOKENS_A_WORD = 2;
const MOST_REFUSALS = 5;
const REASON_LENGTH = 500;
const STAYS = "What it had changed stays changed.";

/** For the end of the task's text. A longer report would lose its middle. */
export function roomFor({ maxTokens }: { maxTokens: number }): string {
  return maxTokens < AMPLE_TOKENS
    ? `\n\nKeep your report under ${Math.floor(maxTokens / TOKENS_A_WORD)} words.`
    : "";
}

/** The first line is what was observed. All below it is the subagent's own word. */
export function reportOf(
  session: Session,
  name: string,
  { reason, message = "" }: Ending,
  { notes }: Report,
): string {
  const { task, files, checks } = session.state.facts;
  notes.push(
    `subagent ${quoteWhole(name)} took ${plural(task.turn, "turn")}, changed ${plural(files.edited.size, "file")} ` +
      `and ran ${plural(checks.records.size, "check")}`,
    ...refusalsOf(session).slice(-MOST_REFUSALS),
    "its report is a claim",
  );
  const answer = answerIn(session.log.events);
  if (reason === "done") return answer;
  if (reason === "stopped") throw new ToolError("interrupted", `The user stopped it. ${STAYS}`);
  throw new ToolError(
    "tool_failed",
    [`It did not finish. ${message}`.trim(), STAYS, answer && `Its last words: ${answer}`]
      .filter(Boolean)
      .join("\n"),
    "Look at the state of things before you go on.",
  );
}

/** The main agent must not go on to do what the user has just declined, and a report may not mention it. */
function refusalsOf({ log, parent }: Session): string[] {
  const calls = log.events.flatMap((event) => (event.type === "reply" ? callsOf(event) : []));
  return (parent?.session.log.events ?? []).flatMap((event) => {
    if (event.type !== "answer" || event.allowed || event.subagent !== parent?.callId) return [];
    const call = calls.find(({ id }) => id === event.callId);
    const saying = event.reason ? `, saying ${quote(event.reason, REASON_LENGTH)}` : "";
    return call ? `the user declined ${wordCall(nameCall(call), quote)}${saying}` : [];
  });
}
