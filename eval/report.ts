import type { Result, Setup } from "./results";
import { type Estimate, mean } from "./statistics";
import { type FamilySummary, historyLengths } from "./summary";

const points = (share: number): number => Math.round(share * 100);
const signed = (share: number): string => `${points(share) > 0 ? "+" : ""}${points(share)}`;
const count = (results: Result[], has: (result: Result) => unknown): number => results.filter(has).length;
const score = (results: Result[]): string => `${count(results, ({ right }) => right)}/${results.length}`;

function table([header = [], ...rows]: string[][]): string {
  const widths = header.map((_, column) =>
    Math.max(3, ...[header, ...rows].map((row) => row[column]?.length ?? 0)),
  );
  return [header, widths.map((width) => "-".repeat(width)), ...rows]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(" | ")} |`)
    .join("\n");
}

function withInterval(
  { value, interval }: Estimate,
  format: (share: number) => string | number,
  unit = "",
): string {
  return `${format(value)}${unit}${interval ? ` (${interval.map(format).join(" to ")})` : ""}`;
}

export function headlineTable(summaries: FamilySummary[]): string {
  return table([
    ["Family", "Arm", "Seeds", "Right (95% interval)", "Points over none (95% interval)", "Cut off"],
    ...summaries.flatMap(({ family, arms }) =>
      arms.map(({ arm, results, accuracy, gain }) => [
        family,
        arm,
        String(results.length),
        withInterval(accuracy, points, "%"),
        gain ? withInterval(gain, signed) : "",
        String(count(results, ({ cutOff }) => cutOff)),
      ]),
    ),
  ]);
}

function casesTable({ family, arms }: FamilySummary): string {
  const caseOf = ({ kind, calledFor }: Result): string => (calledFor ? `${kind}: ${calledFor}` : kind);
  const cases = [...new Set(arms.flatMap(({ results }) => results.map(caseOf)))].sort();
  const falseClaims = arms.map(({ results }) =>
    String(count(results, ({ claimedFalsely }) => claimedFalsely)),
  );
  return table([
    ["Case", ...arms.map(({ arm }) => arm)],
    ...cases.map((name) => [
      name,
      ...arms.map(({ results }) => score(results.filter((each) => caseOf(each) === name))),
    ]),
    ...(family === "coding" ? [["false claims of done", ...falseClaims]] : []),
  ]);
}

function lengthsTable(summary: FamilySummary): string {
  function cell(results: Result[]): string {
    if (results.length === 0) return "";
    const average = (field: "outputTokens" | "thinkingTokens"): number =>
      Math.round(mean(results.map((each) => each[field])));
    return `${score(results)}; ${average("outputTokens")}; ${average("thinkingTokens")}`;
  }
  return table([
    ["Calls before", ...summary.arms.map(({ arm }) => arm)],
    ...historyLengths(summary).map((length) => [
      String(length),
      ...summary.arms.map(({ results }) => cell(results.filter(({ history }) => history === length))),
    ]),
  ]);
}

export function formatReport(
  { model, effort, maxOutputTokens, tools }: Setup,
  summaries: FamilySummary[],
): string {
  const details = summaries.flatMap((summary) => [
    `## ${summary.family}`,
    casesTable(summary),
    ...(summary.family === "counting"
      ? ["Right; mean output tokens; of those, thinking (estimated from its text):", lengthsTable(summary)]
      : []),
  ]);
  return `${[
    `# ${model}`,
    `Effort: ${effort ?? "default"}. Tools: ${tools?.join(", ") ?? "all"}. Replies were cut off at ${maxOutputTokens} tokens.`,
    headlineTable(summaries),
    "![The same figures as a chart](chart.svg)",
    ...details,
  ].join("\n\n")}\n`;
}
