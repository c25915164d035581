import { type Problem, rangesIn } from "./problem";

const PROMPTS = {
  purpose: "TODO(what this skill does)",
  when: "TODO(the situation that calls for it)",
  should: "TODO(a request that should load it)",
  whenNot: "TODO(a near miss)",
  shouldNot: "TODO(a request that should not load it)",
  steps: "TODO(the steps, with exact commands and paths)",
  check: "TODO(how to tell that the work is done)",
};

/** What the author has yet to replace. */
export const PLACEHOLDERS = Object.values(PROMPTS);

export function hasPlaceholder(text: string): boolean {
  return PLACEHOLDERS.some((placeholder) => text.includes(placeholder));
}

/** For `SKILL.md` and `routing.yaml` alike. `text` has `\n` line ends. `description` is the skill's. */
export function lintPlaceholders(text: string, description = ""): Problem[] {
  return PLACEHOLDERS.flatMap((placeholder) => {
    const start = text.indexOf(placeholder);
    if (start === -1) return [];
    const until = description.includes(placeholder) ? " Until then the model is not offered the skill." : "";
    const message = `Replace this with ${placeholder.slice("TODO(".length, -1)}.${until}`;
    const range = rangesIn(text)(start, start + placeholder.length);
    return [{ rule: "placeholder", severity: "hint", message, range }];
  });
}

export const SKELETON_DESCRIPTION = [
  `${PROMPTS.purpose}.`,
  `Use when ${PROMPTS.when},`,
  `as in "${PROMPTS.should}".`,
  `Not for ${PROMPTS.whenNot},`,
  `as in "${PROMPTS.shouldNot}".`,
].join("\n");

export function skillFileText(name: string, description: string, body: string): string {
  // Other YAML readers would take these for a number, a date or a boolean.
  const nameText = /^(\d|(true|false|null|yes|no|on|off|y|n)$)/.test(name) ? `"${name}"` : name;
  const lines = description.split(/\s*\n\s*/).map((line) => `  ${line}`);
  return ["---", `name: ${nameText}`, "description: >-", ...lines, "---", "", body, ""].join("\n");
}

/** The files of a new skill, by name. */
export function skeletonOf(name: string): Record<"SKILL.md" | "routing.yaml", string> {
  return {
    "SKILL.md": skillFileText(name, SKELETON_DESCRIPTION, `1. ${PROMPTS.steps}\n2. ${PROMPTS.check}`),
    "routing.yaml": [
      "# Requests that should and should not make the model load this skill. Run them in the Testing view.",
      "version: 1",
      "should:",
      `  - ${PROMPTS.should}`,
      "should_not:",
      `  - ${PROMPTS.shouldNot}`,
      "",
    ].join("\n"),
  };
}
