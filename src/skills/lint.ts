import * as path from "node:path";
import { distance } from "fastest-levenshtein";
import { similarity } from "../text/closest";
import { sum } from "../text/counts";
import { quote } from "../text/quote";
import { estimateTokens, fitTokens } from "../text/tokens";
import { isForModel } from "./catalog";
import { withSafeFixes } from "./fixes";
import { KEY_HELP } from "./keys";
import { type DescriptionFault, descriptionFault, letsIn } from "./lint-description";
import { lintLinks } from "./lint-links";
import { lintName } from "./lint-name";
import { overlapFinder } from "./lint-overlap";
import { HOOKS_DO_NOT_RUN, hooksOf } from "./other-agents";
import { type Problem, rangesIn } from "./problem";
import { loadRouting, type RoutingCase } from "./routing-file";
import { lintPlaceholders } from "./skeleton";
import { type Field, type LintTarget, MAX_DESCRIPTION_LENGTH, type Skill } from "./skill";

export type FileProblem = Problem & { file: string };

const MAX_BODY_LINES = 500;
const MAX_BODY_TOKENS = 5000;
/** Other agents have keys of their own, so only one that is nearly a known key is taken for a slip. */
const MISSPELT_KEY = 0.74;

const HINTS: Record<DescriptionFault, string> = {
  "too-broad":
    "This description is too broad to choose a skill by. Name the tasks, tools or files that the skill is for.",
  "no-trigger":
    'This description does not say when to use the skill. Add "Use when …", in the words that people ask with.',
  "no-exclusion": 'This description fits every request. Narrow it, or add "Not for …".',
};

/** The problems of `SKILL.md` by line, then those of `routing.yaml`. The description is compared with those in `all`. */
export async function lintSkill(skill: LintTarget, all: readonly Skill[]): Promise<FileProblem[]> {
  const routing = await loadRouting(skill);
  const problems = [...skill.problems];
  if (skill.header) {
    problems.push(
      ...lintName(skill),
      ...lintFileName(skill),
      ...skill.fields.flatMap((field) => lintField(field, skill)),
      ...lintDescription(skill, all, routing?.cases ?? []),
      ...lintBody(skill),
      ...lintPlaceholders(skill.text, skill.description),
      ...(await lintLinks(skill)),
    );
  }
  problems.sort(({ range: a }, { range: b }) => a.start.line - b.start.line);
  return [
    ...withSafeFixes(problems, skill).map((problem) => ({ ...problem, file: skill.file })),
    ...(routing?.problems.map((problem) => ({ ...problem, file: routing.file })) ?? []),
  ];
}

function lintFileName({ file, text }: LintTarget): Problem[] {
  if (path.basename(file) === "SKILL.md") return [];
  return [
    {
      rule: "file-name",
      severity: "warning",
      message: "Other agents may find this file only if it is named SKILL.md, in that letter case.",
      range: rangesIn(text)(0, text.indexOf("\n")),
      rename: { title: "Rename the file to SKILL.md", from: file, to: path.join(file, "..", "SKILL.md") },
    },
  ];
}

function lintField({ key, keyRange: range }: Field, skill: LintTarget): Problem[] {
  if (key === "user-invocable" && !skill.userInvocable && !skill.modelInvocable) {
    const message = `Neither you nor the model can use this skill. ${skill.whyNotForModel}`;
    return [{ rule: "unreachable", severity: "warning", message, range }];
  }
  if (key === hooksOf(skill)?.key)
    return [{ rule: "hooks", severity: "warning", message: HOOKS_DO_NOT_RUN, range }];
  if (KEY_HELP.has(key.toLowerCase())) return [];
  const meant = [...KEY_HELP.keys()].find((known) => similarity(key, known) > MISSPELT_KEY);
  if (!meant || skill.fields.some((field) => field.key === meant)) return [];
  const message = `${quote(key)} is ignored. Did you mean ${meant}?`;
  // Three letters can turn a key into its opposite, as in "disallowed-tools" and "enable-model-invocation".
  const isTypo = distance(key.toLowerCase(), meant) < 3;
  const fix = isTypo ? { title: `Change to ${meant}`, range, text: meant } : undefined;
  return [{ rule: "misspelt-key", severity: "warning", message, range, fix }];
}

function lintDescription(skill: LintTarget, all: readonly Skill[], cases: RoutingCase[]): Problem[] {
  const { description, fields, modelInvocable, source } = skill;
  const range = fields.findLast(({ key }) => key === "description")?.valueRange;
  if (!range || !description) return [];
  const { length } = Array.from(description);
  if (length > MAX_DESCRIPTION_LENGTH) {
    const message = `The description has ${length} characters, and the limit is ${MAX_DESCRIPTION_LENGTH}. Move the details to the body.`;
    return [{ rule: "description-length", severity: "error", message, range }];
  }
  if (!modelInvocable) return [];

  const hints: Problem[] = [];
  const fault = descriptionFault(description);
  if (fault) hints.push({ rule: `description-${fault}`, severity: "hint", message: HINTS[fault], range });
  const nearMiss =
    !fault && cases.find(({ expect, request }) => expect === "should_not" && letsIn(description, request));
  if (nearMiss) {
    const message = `This description does not say when not to use the skill, and shares words with ${quote(nearMiss.request)}. The model never sees routing.yaml, so add "Not for …".`;
    hints.push({ rule: "description-no-exclusion", severity: "hint", message, range });
  }
  // A bundled skill cannot be edited, so the other one gets the hint.
  const rival = source === "bundled" ? undefined : rivalFinder(all)(skill);
  if (rival) {
    const message = `This description is much like that of ${quote(rival)}, so the model may load either. Say what sets this skill apart, and when not to use it.`;
    hints.push({ rule: "description-overlap", severity: "hint", message, range });
  }
  return hints;
}

const finders = new WeakMap<readonly Skill[], ReturnType<typeof overlapFinder>>();

function rivalFinder(all: readonly Skill[]): ReturnType<typeof overlapFinder> {
  const finder = finders.get(all) ?? overlapFinder(all.filter(isForModel));
  finders.set(all, finder);
  return finder;
}

/** Marks the line that crosses the limit, as a mark on all the rest would hide every other. */
function lintBody({ text, body, bodyOffset }: LintTarget): Problem[] {
  const lines = body.split("\n");
  const fitting = fitTokens(body, MAX_BODY_TOKENS);
  const isTooLong = lines.length > MAX_BODY_LINES;
  if (!isTooLong && fitting.length === body.length) return [];
  const linesThatFit = isTooLong ? MAX_BODY_LINES : fitting.split("\n").length - 1;
  const over = lines.findIndex((line, index) => index >= linesThatFit && line !== "");
  const start = bodyOffset + sum(lines.slice(0, over), (line) => line.length + 1);
  const size = isTooLong
    ? `${lines.length} lines, and passes ${MAX_BODY_LINES}`
    : `about ${estimateTokens(body)} tokens, and passes ${MAX_BODY_TOKENS}`;
  return [
    {
      rule: isTooLong ? "body-lines" : "body-tokens",
      severity: "warning",
      message: `The body has ${size} here. All of it is sent when the skill loads, so move what is seldom needed to side files.`,
      range: rangesIn(text)(start, start + (lines[over]?.length ?? 0)),
    },
  ];
}
