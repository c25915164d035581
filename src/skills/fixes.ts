import * as path from "node:path";
import { oneLine } from "../text/clip";
import { anyKeyOf } from "./keys";
import { parseSkill } from "./parse";
import { applyFix, FILE_START, type Fix, type Problem } from "./problem";
import type { LintTarget, SkillText } from "./skill";

/** Each costs a parse. Later problems get their fixes as the first ones are mended. */
const MAX_TRIED = 20;

/** Tries each fix of the front matter on a copy, and withdraws it if the file would then say something else. */
export function withSafeFixes(problems: Problem[], skill: LintTarget): Problem[] {
  let tried = 0;
  return problems.map((problem) => {
    const fix = problem.fix ?? missingPart(problem, skill);
    const isSafe =
      !fix ||
      !skill.header ||
      problem.rule === "broken-link" ||
      (tried++ < MAX_TRIED && keepsMeaning(problem, skill, parseSkill(applyFix(skill.text, fix))));
    return { ...problem, fix: isSafe ? fix : undefined };
  });
}

function keepsMeaning({ rule }: Problem, before: SkillText, after: SkillText): boolean {
  const keepsFields = before.fields.every(({ key, value }) =>
    after.fields.some((field) =>
      oneLine(field.value) === oneLine(value)
        ? field.key === key || rule === "misspelt-key"
        : field.key === key && (key === "name" ? rule.startsWith("name-") : rule === "not-boolean"),
    ),
  );
  const keepsComments = after.text.split(/\s#/).length >= before.text.split(/\s#/).length;
  return (
    keepsFields &&
    keepsComments &&
    after.body === before.body &&
    (before.modelInvocable || !after.modelInvocable)
  );
}

function missingPart({ rule }: Problem, skill: LintTarget): Fix | undefined {
  const { file, text, header, fields } = skill;
  if (rule === "description-missing" && header && !fields.some(({ key }) => key === "description")) {
    const line = `${" ".repeat(fields[0]?.keyRange.start.character ?? 0)}description: \n`;
    return { title: "Add a description", range: { start: header.end, end: header.end }, text: line };
  }
  if (rule !== "front-matter" || header || text.trimStart().startsWith("--")) return undefined;
  // New front matter above the author's own would turn that into instructions.
  if (text.split("\n").some((line) => anyKeyOf(line)?.isUsed)) return undefined;
  const added = `---\nname: ${path.basename(path.dirname(file))}\ndescription:\n---\n\n`;
  return { title: "Add front matter", range: FILE_START, text: added };
}
