import * as path from "node:path";
import * as z from "zod";
import { discoverSkills } from "../skills/discover";
import { closest } from "../text/closest";
import { quote } from "../text/quote";
import { displayPath } from "../workspace/workspace";
import { defineTool, ToolError } from "./tool";

const MAX_CHARACTERS = 60_000;

export const useSkillTool = defineTool({
  name: "use_skill",
  description: "Load the instructions of a listed skill.",
  effect: "none",
  input: z.object({ name: z.string().min(1), arguments: z.string().optional() }),

  async run({ name, arguments: given = "" }, { workspace }) {
    const { skills } = await discoverSkills(workspace);
    const skill = skills.find((each) => each.name === name);
    if (!skill) {
      const near = closest(
        name,
        skills.map((each) => each.name),
      );
      const fix = near ? `The nearest is ${quote(near)}.` : "Use a listed skill, or go on without one.";
      throw new ToolError("not_found", `There is no skill ${quote(name)}.`, fix);
    }
    const folder = displayPath(workspace, path.dirname(skill.file));
    const extra = given && !skill.body.includes("$ARGUMENTS") ? `\n\nArguments: ${given}` : "";
    const text = skill.body.split("$ARGUMENTS").join(given);
    const cut =
      text.length > MAX_CHARACTERS
        ? `\n[Cut after ${MAX_CHARACTERS} characters. Read the rest in ${quote(displayPath(workspace, skill.file), 300)}.]`
        : "";
    return `Skill ${quote(name)}, whose files are in ${quote(folder, 300)}:\n\n${text.slice(0, MAX_CHARACTERS)}${cut}${extra}`;
  },
});
