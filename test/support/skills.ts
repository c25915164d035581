import { discoverSkills } from "../../src/skills/discover";
import { DEFAULT_SKILL_SETTINGS } from "../../src/skills/settings";
import { call } from "./model-server";

export const skill = (header, body = "BODY") => `---\n${header}\n---\n${body}\n`;
export const use = (name, given = undefined) => call("use_skill", { name, arguments: given });

/** The files of plain skills in `home`, from their descriptions by name. */
export const skillFiles = (home, descriptions) =>
  Object.fromEntries(
    Object.entries(descriptions).map(([name, description]) => [
      `${home}/${name}/SKILL.md`,
      skill(`name: ${name}\ndescription: ${description}`, `BODY of ${home}/${name}`),
    ]),
  );

export const discover = (roots, { trusted = true, installFolder = undefined, ...settings } = {}) =>
  discoverSkills({
    workspace: { roots: [roots].flat(), trusted },
    settings: { ...DEFAULT_SKILL_SETTINGS, ...settings },
    installFolder,
  });

export const offsetOf = (text, { line, character }) =>
  text.split("\n").slice(0, line).join("").length + line + character;
export const textAt = (text, { start, end }) => text.slice(offsetOf(text, start), offsetOf(text, end));
export const applyFix = (text, { range, text: put }) =>
  text.slice(0, offsetOf(text, range.start)) + put + text.slice(offsetOf(text, range.end));
