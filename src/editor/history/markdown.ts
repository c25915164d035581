import { receiptAsMarkdown } from "../../block/receipt-text";
import MarkdownIt, { type Env } from "markdown-it";
import { proposalAsText } from "../../planning/proposal";
import { t } from "../../text/l10n";
import type { Proposal } from "../../transcript/access";
import type { ChatEvent, EventOf } from "../../transcript/events";
import { nameOf } from "../../webview/chat/composer/content";
import type { CallRow, Subagent } from "../../webview/chat/call-row";
import { createRows } from "../../webview/chat/rows";
import { normalLine, titleOf } from "./summaries";

/** The parser skips what is nested 100 deep, and another viewer might not. */
const MAX_LEVEL = 90;

const parser = new MarkdownIt({ html: true });
// By default a `javascript:` link is not reported as one, though another viewer might follow it.
parser.validateLink = () => true;

/** The chat as the user sees it: messages, tool calls with their diffs, and how each task ended. No tool output. */
export function chatAsMarkdown(events: readonly ChatEvent[]): string {
  const rows = createRows();
  for (const event of events) rows.fold(event);
  const diffs = new Map(
    events.flatMap((event) => (event.type === "tool_result" ? [[event.callId, event.diff] as const] : [])),
  );
  const plans = new Map(
    events.flatMap((event) =>
      event.type === "answer" && event.plan ? [[event.callId, event.plan] as const] : [],
    ),
  );
  const parts = [`# ${escaped(titleOf(events) ?? t("Chat"))}`];
  let speaker: string | undefined;
  function say(name: string, text: string): void {
    if (name !== speaker) parts.push(`## ${(speaker = name)}`);
    parts.push(text);
  }

  for (const [index, row] of rows.all.entries()) {
    if (row.kind === "user" && row.text.trim()) say(t("You"), contained(row.text));
    if (row.kind === "user" && row.chips?.length)
      say(t("You"), aside(t("Attached: {0}", row.chips.map(nameOf).join(", "))));
    if (row.kind === "user" && row.plansFirst) say(t("You"), aside(t("Sent in plan mode")));
    if (row.kind === "undo") parts.push(...describeRestore(row.event));
    if (row.kind === "turn" && row.state === "answered" && row.text.trim()) say("Tally", contained(row.text));
    if (row.kind === "call") say("Tally", describeCall(row, diffs.get(row.callId)));
    if (row.kind === "call" && row.question) parts.push(contained(row.question));
    if (row.kind === "call" && row.answer) say(t("You"), contained(row.answer));
    if (row.kind === "call" && row.answer === "") parts.push(aside(t("Left to the model to decide.")));
    if (row.kind === "call" && row.subagent)
      parts.push(...describeSubagent(row.subagent, rows.details(index).subagent?.report));
    if (row.kind === "call") parts.push(...describeApprovedPlan(plans.get(row.callId)));
    if (row.kind === "note" || row.kind === "compaction") parts.push(aside(row.text));
    if (row.kind === "end" && row.reason !== "done")
      parts.push(aside(t("The task ended early ({0}). {1}", row.reason, row.message ?? "")));
    if (row.kind === "end" && row.open.length > 0)
      parts.push(aside(t("Still open:")), row.open.map((item) => `- ${escaped(item)}`).join("\n"));
    if (row.kind === "end" && row.receipt) parts.push(receiptAsMarkdown(row.receipt));
  }
  return `${parts.join("\n\n")}\n`;
}

/** Without it, a reader would take the diffs above for what the files now hold. */
function describeRestore(event: EventOf<"review" | "rewind">): string[] {
  const files = event.paths?.join(", ");
  if (!files || (event.type === "review" && event.action === "keep")) return [];
  return [
    aside(
      event.kind === "undo" ? t("Edits brought back in: {0}", files) : t("Edits taken back in: {0}", files),
    ),
  ];
}

function describeApprovedPlan(plan: Proposal | undefined): string[] {
  return plan ? [aside(t("The plan as you approved it:")), fenced(proposalAsText(plan), "text")] : [];
}

function describeSubagent(subagent: Subagent, report: string | undefined): string[] {
  const { name, files, moreFiles, checks, hasChangedSince, warnings } = subagent;
  const more = moreFiles > 0 ? ` ${t("and {0} more", moreFiles)}` : "";
  const observed = [
    files.length > 0 ? `${t("Changed:")} ${files.join(", ")}${more}` : t("No file changed."),
    ...(checks.length > 0
      ? checks.map(({ title, outcome }) => `${title}: ${outcome}`)
      : [t("No check ran.")]),
    ...(hasChangedSince ? [t("It changed files after a check ran.")] : []),
    ...warnings,
  ];
  return [
    aside(`${t("Subagent {0}", name)} · ${t("Observed by Tally")}`),
    observed.map((line) => `- ${escaped(line)}`).join("\n"),
    ...(report ? [aside(t("Its own report, not verified")), fenced(report, "text")] : []),
  ];
}

function aside(text: string): string {
  return `_${escaped(text)}_`;
}

function describeCall(row: CallRow, diff: string | undefined): string {
  const { tool, subject, state, outcome, why, warnings = [], checks = [] } = row;
  const words = row.question ? "" : normalLine(subject);
  const ticks = longerThanAnyIn(words, 1);
  const shown = words && ` ${ticks}${words.includes("`") ? ` ${words} ` : words}${ticks}`;
  const notes = [state !== "ok" && state.replace("_", " "), outcome].filter(Boolean).join(": ");
  const remarks = [
    ...checks.map((check) => `${check.title}: ${check.outcome}`),
    ...(why ? [why] : []),
    ...warnings,
  ].map((remark) => `\n>\n> ${aside(remark)}`);
  const line = `> **${escaped(tool)}**${shown}${notes && ` (${escaped(notes)})`}${remarks.join("")}`;
  return diff ? `${line}\n\n${fenced(diff, "diff")}` : line;
}

/**
 * A message stays Markdown unless a viewer would load or run something for it, or it would spill into the next
 * message. Then it is quoted whole, and no character is lost either way.
 */
function contained(text: string): string {
  const found: Env = {};
  const blocks = parser.parse(`${text}\n\n# end`, found);
  const isActive = blocks
    .flatMap((block) => [block, ...(block.children ?? [])])
    .some(
      (token) =>
        token.level > MAX_LEVEL ||
        /^(html_|image)/.test(token.type) ||
        /^(?!https?:)[a-z][\w+.-]*:(?!\d+$)/i.test(String(token.attrGet("href") ?? "")),
    );
  const spills = found.references !== undefined || blocks.at(-1)?.type !== "heading_close";
  // After a list it would be read as part of the last item, where its code is no longer code.
  const isIndented = /^(?:\s*[\r\n])?(?: ?\t| {2})/.test(text);
  return isActive || spills || isIndented ? fenced(text, "text") : text.trimEnd();
}

function fenced(text: string, language: string): string {
  const fence = longerThanAnyIn(text, 3);
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}

function longerThanAnyIn(text: string, least: number): string {
  return "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));
}

function escaped(text: string): string {
  return normalLine(text).replace(/[\\`*[\]<&#~]|\b_|_\b/g, "\\$&");
}
