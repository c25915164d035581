import { parseArgs } from "node:util";
import { InputError } from "../agent/input-error";
import { type AgentSettings, DEFAULT_SETTINGS } from "../agent/settings";
import {
  type CaseResult,
  DEFAULT_REPEATS,
  describeCost,
  describeResult,
  runRouting,
  totalDollars,
  totalUsage,
} from "../authoring/routing";
import { isForModel } from "../skills/catalog";
import { loadRouting, type RoutingCase } from "../skills/routing-file";
import { closestSkills, skillNamed } from "../skills/search";
import type { Skill } from "../skills/skill";
import { plural } from "../text/counts";
import { quote, readable, visible } from "../text/quote";
import { TEXT } from "./flags";
import { MODEL_FLAGS, modelSettings } from "./model-flags";
import { findSkills, locationOf, SCOPE_FLAGS } from "./skills-scope";
import { EXIT } from "./usage";

const MAX_REPEATS = 100;
const OPTIONS = { ...SCOPE_FLAGS, ...MODEL_FLAGS, repeat: TEXT };

interface Suite {
  skill: Skill;
  cases: RoutingCase[];
}

export async function testSkills(args: string[]): Promise<number> {
  const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  const repeats = Number(values.repeat ?? DEFAULT_REPEATS);
  if (!Number.isInteger(repeats) || repeats < 1 || repeats > MAX_REPEATS)
    throw new InputError(`--repeat takes a whole number from 1 to ${MAX_REPEATS}.`);
  const { root, all } = await findSkills(values);
  const suites = await suitesFor(positionals, all, root);
  const settings: AgentSettings = { ...DEFAULT_SETTINGS, ...modelSettings(values) };

  const print = (line: string): void => (values.json ? undefined : console.log(visible(readable(line))));
  const results: (CaseResult & { skill: string })[] = [];
  const { signal } = new AbortController();
  for (const { skill, cases } of suites) {
    print(skill.name);
    const onResult = (result: CaseResult): void => {
      results.push({ ...result, skill: skill.name });
      const { expect, request } = result.case;
      print(`  ${result.passed ? "pass" : "FAIL"}  ${expect} ${quote(request)}: ${describeResult(result)}`);
    };
    await runRouting({ skill, cases, skills: all, settings, repeats, signal, onResult });
  }
  const passed = results.filter((result) => result.passed).length;
  print(
    `\n${passed} of ${plural(results.length, "case")} passed on ${settings.model}; ${describeCost(results)}.`,
  );
  if (values.json) console.log(JSON.stringify(toJson(results, settings.model)));
  return passed === results.length ? EXIT.ok : EXIT.failed;
}

/** Every file is checked before the first request is paid for. Unnamed, only the workspace's skills are tested. */
async function suitesFor(names: string[], all: Skill[], root: string): Promise<Suite[]> {
  const own = all.filter(({ source, state }) => source === "workspace" && state.kind !== "shadowed");
  const warn = (line: string): void => console.error(visible(readable(line)));
  const suites: Suite[] = [];
  for (const skill of names.length > 0 ? names.map((name) => requireSkill(name, all)) : own) {
    const routing = await loadRouting(skill);
    if (!routing && names.length === 0) continue;
    if (skill.state.kind === "failed")
      throw new InputError(`${locationOf(root, skill.file)}: ${skill.state.reason}`);
    if (!routing)
      throw new InputError(
        `The skill ${quote(skill.name)} has no routing.yaml. List requests there, under should and should_not.`,
      );
    if (names.length === 0 && !isForModel(skill)) {
      warn(`Skipping ${quote(skill.name)}. ${skill.whyNotForModel}`);
      continue;
    }
    const problem =
      routing.problems.find(({ severity }) => severity === "error") ??
      (routing.cases.length === 0 && routing.problems[0]);
    if (problem) throw new InputError(`${locationOf(root, routing.file, problem.range)}: ${problem.message}`);
    for (const { severity, range, message } of routing.problems)
      if (severity === "warning") warn(`${locationOf(root, routing.file, range)}: ${message}`);
    suites.push({ skill, cases: routing.cases });
  }
  if (suites.length > 0) return suites;
  throw new InputError(
    "No skill in this workspace has routing tests. Put a routing.yaml beside one, or name a skill.",
  );
}

function requireSkill(name: string, all: Skill[]): Skill {
  const skill = skillNamed(all, name);
  if (skill) return skill;
  const [near] = closestSkills(all, name);
  const hint = near ? `Did you mean ${quote(near.name)}?` : '"tally skills" lists them.';
  throw new InputError(`There is no skill ${quote(name)}. ${hint}`);
}

function toJson(results: (CaseResult & { skill: string })[], model: string): object {
  return {
    version: 1,
    model,
    passed: results.every(({ passed }) => passed),
    cases: results.map(({ skill, case: { expect, request }, runs, triggered, passed, instead }) => ({
      skill,
      expect,
      request,
      runs,
      triggered,
      passed,
      instead,
    })),
    usage: totalUsage(results),
    dollars: totalDollars(results),
  };
}
