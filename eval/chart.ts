import type { ArmName } from "./arms";
import { mean } from "./statistics";
import { type FamilySummary, historyLengths } from "./summary";

// From the Okabe-Ito palette, which people with a colour-vision deficiency can tell apart.
const COLOURS: Record<ArmName, string> = {
  none: "#888888",
  policies: "#0072b2",
  readings: "#56b4e9",
  "wrong-10": "#e69f00",
  "wrong-30": "#d55e00",
  prose: "#009e73",
  "status-only": "#cc79a7",
};
const ROW = 20;
const TOP = 56;
const BARS = { left: 190, width: 260 };
const LINES = { left: 560, width: 220, height: 200 };

function label(x: number, y: number, words: string | number, more = ""): string {
  const safe = String(words).replace(/[&<]/g, (mark) => (mark === "&" ? "&amp;" : "&lt;"));
  return `<text x="${Math.round(x)}" y="${Math.round(y)}" ${more}>${safe}</text>`;
}

function path(points: [x: number, y: number][], colour: string, width = 1): string {
  const corners = points.map((point) => point.map(Math.round).join(",")).join(" ");
  return `<polyline points="${corners}" fill="none" stroke="${colour}" stroke-width="${width}"/>`;
}

function level(from: number, to: number, y: number, colour: string, width = 1): string {
  return path(
    [from, to].map((x) => [x, y]),
    colour,
    width,
  );
}

function accuracyBars(summaries: FamilySummary[]): { shapes: string[]; bottom: number } {
  const x = (share: number): number => BARS.left + share * BARS.width;
  const bars: string[] = [];
  let y = TOP + ROW / 2;
  for (const { family, arms } of summaries) {
    bars.push(label(12, y + 4, family, 'font-weight="bold"'));
    for (const { arm, results, accuracy } of arms) {
      const [low, high] = accuracy.interval ?? [0, 1];
      bars.push(
        label(BARS.left - 8, y + 4, `${arm} (${results.length})`, 'text-anchor="end"'),
        level(x(0), x(accuracy.value), y, COLOURS[arm], ROW - 6),
        level(x(low), x(high), y, "#000000"),
        label(x(1) + 40, y + 4, `${Math.round(accuracy.value * 100)}%`, 'text-anchor="end"'),
      );
      y += ROW;
    }
    y += ROW / 2;
  }
  const grid = [0, 0.5, 1].flatMap((share) => [
    path(
      [
        [x(share), TOP],
        [x(share), y - ROW],
      ],
      "#dddddd",
    ),
    label(x(share), y - 4, `${share * 100}%`, 'text-anchor="middle"'),
  ]);
  return {
    shapes: [label(12, TOP - 12, "Right, with 95% intervals (seeds)"), ...grid, ...bars],
    bottom: y + 8,
  };
}

function tokenLines(counting: FamilySummary): string[] {
  const lengths = historyLengths(counting);
  const series = counting.arms.map(({ arm, results }) => ({
    arm,
    means: lengths.flatMap((length) => {
      const tokens = results
        .filter(({ history }) => history === length)
        .map(({ outputTokens }) => outputTokens);
      return tokens.length > 0 ? [{ length, tokens: mean(tokens) }] : [];
    }),
  }));
  const most =
    Math.ceil(Math.max(1, ...series.flatMap(({ means }) => means.map(({ tokens }) => tokens))) / 10) * 10;
  const x = (length: number): number => LINES.left + (length / Math.max(...lengths)) * LINES.width;
  const y = (tokens: number): number => TOP + (1 - tokens / most) * LINES.height;
  return [
    label(LINES.left - 30, TOP - 12, "Counting: output tokens, thinking included"),
    ...[0, most / 2, most].flatMap((tokens) => [
      level(LINES.left, LINES.left + LINES.width, y(tokens), "#dddddd"),
      label(LINES.left - 6, y(tokens) + 4, tokens, 'text-anchor="end"'),
    ]),
    ...lengths.map((length) => label(x(length), y(0) + 16, length, 'text-anchor="middle"')),
    label(LINES.left + LINES.width / 2, y(0) + 34, "calls before the question", 'text-anchor="middle"'),
    ...series.map(({ arm, means }) =>
      path(
        means.map(({ length, tokens }) => [x(length), y(tokens)]),
        COLOURS[arm],
        2,
      ),
    ),
  ];
}

export function drawChart(model: string, summaries: FamilySummary[]): string {
  const { shapes, bottom } = accuracyBars(summaries);
  const counting = summaries.find(({ family }) => family === "counting");
  const [width, height] = counting ? [810, Math.max(bottom, TOP + LINES.height + 46)] : [510, bottom];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" font-family="sans-serif" font-size="12">`,
    '<rect width="100%" height="100%" fill="#ffffff"/>',
    label(12, 22, model, 'font-size="15" font-weight="bold"'),
    ...shapes,
    ...(counting ? tokenLines(counting) : []),
    "</svg>\n",
  ].join("\n");
}
