import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** About 6 KB each, with the kinds of header that published skills have. The last needs the full YAML parser. */
export function writeSkills(root: string, count: number): void {
  const body = "1. Read the code that the request names, and note what it assumes.\n".repeat(90);
  for (let n = 0; n < count; n++) {
    const when = `Use when work on service ${n} touches its billing, retries or schema. Not for its front end.`;
    const header = [
      `description: ${when}`,
      `description: '${when} Say ''service ${n}''.'`,
      `description: >-\n  ${when}\n  It covers migrations too.`,
      `description: ${when}\nlicense: MIT\nmetadata:\n  version: "1.0"\n  tags: [billing, schema]`,
      `description: ${when}\nmetadata:\n  requires:\n    bins:\n      - git\n      - node`,
    ][n % 5];
    const folder = join(root, ".skills", `service-${n}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "SKILL.md"), `---\nname: service-${n}\n${header}\n---\n${body}`);
  }
}
