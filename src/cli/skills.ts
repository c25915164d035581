import { parseArgs } from "node:util";
import { InputError } from "../agent/input-error";
import { type FileProblem, lintSkill } from "../skills/lint";
import type { Problem } from "../skills/problem";
import { type Skill, slashName, whyNotOffered } from "../skills/skill";
import { clip, oneLine } from "../text/clip";
import { plural } from "../text/counts";
import { readable, visible } from "../text/quote";
import { findSkills, locationOf, SCOPE_FLAGS } from "./skills-scope";
import { EXIT } from "./usage";

const MAX_DESCRIPTION_SHOWN = 100;

interface Checked {
  skill: Skill;
  problems: FileProblem[];
}

/** Lists and lints. */
export async function skills(args: string[]): Promise<number> {
  // Only to find the first word that is not an option or its value.
  const { tokens } = parseArgs({ args, options: SCOPE_FLAGS, strict: false, tokens: true });
  const word = tokens.find((token) => token.kind === "positional");
  if (word?.value === "test")
    return (await import("./skills-test")).testSkills(args.toSpliced(word.index, 1));
  const { values, positionals } = parseArgs({ args, options: SCOPE_FLAGS, allowPositionals: true });
  if (positionals.length > 0)
    throw new InputError(
      'Use "tally skills" to list and lint, or "tally skills test [NAME]" for routing tests.',
    );

  const { root, all } = await findSkills(values);
  const checked: Checked[] = [];
  for (const skill of all) checked.push({ skill, problems: await lintSkill(skill, all) });
  const lines = [...checked.flatMap((each) => describe(each, root)), summarize(checked)];
  console.log(values.json ? JSON.stringify(checked.map(toJson)) : visible(lines.join("\n")));
  return countOf(checked, "error") > 0 ? EXIT.failed : EXIT.ok;
}

function describe({ skill, problems }: Checked, root: string): string[] {
  const { name, source, state, allowedTools } = skill;
  const marks = [
    source,
    state.kind === "failed" && "not loaded",
    !skill.modelInvocable && `only by /${slashName(name)}`,
  ];
  const details = [
    clip(oneLine(skill.description), MAX_DESCRIPTION_SHOWN),
    state.kind === "shadowed" && `shadowed by ${locationOf(root, state.by)}`,
    allowedTools && `allowed-tools (not obeyed): ${allowedTools}`,
    ...problems.map(
      ({ file, range, severity, message, rule }) =>
        `${locationOf(root, file, range)}: ${severity}: ${readable(message)} [${rule}]`,
    ),
  ];
  return [
    `${name} (${marks.filter(Boolean).join(", ")}) ${locationOf(root, skill.file)}`,
    ...details.flatMap((detail) => (detail ? [`  ${detail}`] : [])),
  ].map((line) => line.replaceAll("\n", " "));
}

function countOf(checked: Checked[], severity: Problem["severity"]): number {
  return checked.flatMap(({ problems }) => problems).filter((problem) => problem.severity === severity)
    .length;
}

function summarize(checked: Checked[]): string {
  if (checked.length === 0)
    return "No skills were found. A skill is a folder such as .skills/NAME with a SKILL.md.";
  const loaded = checked.filter(({ skill }) => skill.state.kind === "offered").length;
  const counts = (["error", "warning", "hint"] as const).map((each) => plural(countOf(checked, each), each));
  return `\n${loaded} of ${plural(checked.length, "skill")} loaded; ${counts.join(", ")}.`;
}

function toJson({ skill, problems }: Checked): object {
  return {
    name: skill.name,
    description: skill.description,
    path: skill.file,
    loaded: skill.state.kind === "offered",
    problems: problems.map(({ severity, rule, message, file, range: { start } }) => ({
      severity,
      rule,
      message,
      path: file,
      line: start.line + 1,
      column: start.character + 1,
    })),
    source: skill.source,
    state: skill.state.kind,
    reason: whyNotOffered(skill),
    allowedTools: skill.allowedTools,
  };
}
