import * as z from "zod";
import { isForModel, lineOf, listingOf } from "../skills/catalog";
import { instructionsFor, versionOf } from "../skills/instructions";
import { closestSkills, skillNamed } from "../skills/search";
import type { Skill } from "../skills/skill";
import { quote, quoteWhole } from "../text/quote";
import { estimateTokens } from "../text/tokens";
import { defineTool, ToolError } from "./tool";

const MAX_LISTED = 5;
const GO_ON = "go on without one.";

export const useSkillTool = defineTool({
  name: "use_skill",
  description: "Load the instructions of a listed skill.",
  effect: "none",
  input: z.object({ name: z.string().min(1), arguments: z.string().optional() }),

  async run({ name, arguments: given = "" }, { workspace, skills: shelf, report, maxTokens }) {
    // The model learns nothing of a skill that the user has turned off or does not trust, not even that it exists.
    const skills = (await shelf.scan()).filter(({ state, source }) =>
      state.kind === "failed" ? workspace.trusted || source !== "workspace" : state.kind === "offered",
    );
    const skill = skillNamed(skills, name);
    if (!skill) return search(name, skills.filter(isForModel), maxTokens);
    if (skill.state.kind === "failed") {
      const message = `The skill ${quote(skill.name)} does not load. ${skill.state.reason}`;
      throw new ToolError("unsupported", message, `Tell the user, and ${GO_ON}`);
    }
    const earlier = shelf.inView(skill.name);
    // Once the user has started it, the model may fetch it again.
    if (!skill.modelInvocable && !earlier && !shelf.wasDropped(skill.name)) {
      const message = `Only the user can start the skill ${quote(skill.name)}.`;
      throw new ToolError("refused", message, `Ask the user, or ${GO_ON}`);
    }
    const text = await instructionsFor({ skill, given: given.trim(), earlier, workspace, maxTokens });
    report.facts.skill = versionOf(skill);
    report.notes.push(`skill ${quoteWhole(skill.name)} loaded`);
    return text;
  },
});

/** An unknown name is an error. Keywords that find something are not: the catalog tells the model to use them. */
function search(query: string, skills: Skill[], maxTokens: number): string {
  let room = maxTokens / 2;
  const lines = closestSkills(skills, query)
    .slice(0, MAX_LISTED)
    .map((skill) => {
      const line = lineOf(listingOf(skill));
      return (room -= estimateTokens(line)) >= 0 ? line : lineOf([skill.name, ""]);
    });
  const missing = `There is no skill ${quote(query)}.`;
  if (lines.length === 0)
    throw new ToolError("not_found", missing, `Use a listed skill, try other keywords, or ${GO_ON}`);
  const [list, advice] = [["The closest:", ...lines].join("\n"), `Load one that fits, or ${GO_ON}`];
  if (/^[!-~]+$/.test(query.trim())) throw new ToolError("not_found", `${missing} ${list}`, advice);
  return `No skill was loaded. ${list}\n${advice}`;
}
