import matter from "gray-matter";
import { parse as parseYaml } from "yaml";

export interface SkillText {
  name?: string;
  description: string;
  body: string;
}

/** Throws an error that names the cause and the fix. */
export function parseSkill(source: string): SkillText {
  const text = source.trimStart();
  // gray-matter picks its engine by the word after the dashes, and one of its engines runs JavaScript.
  if (!/^---[ \t]*(ya?ml)?[ \t]*\n/i.test(text)) {
    throw new Error("It must start with YAML front matter between two lines of ---.");
  }
  const { data, content } = matter(text.replace(/^.*/, "---"), { engines: { yaml: parseHeader } });
  const { name, description } = data as Record<string, unknown>;
  if (typeof description !== "string" || !description.trim()) {
    throw new Error("Its front matter needs a description that says when to use it.");
  }
  return {
    name: typeof name === "string" && name.trim() ? name.trim() : undefined,
    description: description.trim(),
    body: content.trim(),
  };
}

function parseHeader(header: string): object {
  const value: unknown = parseYaml(quotePlainText(header), {
    schema: "failsafe",
    maxAliasCount: 50,
    logLevel: "error",
  });
  if (typeof value !== "object" || value === null)
    throw new Error("Its front matter must be keys and values.");
  return Object.fromEntries(Object.entries(value).map(([key, entry]) => [key.toLowerCase(), entry]));
}

/** People write `description: Use for: issue #12`, which YAML rejects or cuts short. */
function quotePlainText(header: string): string {
  return header
    .replace(/[\u00a0\u3000]/g, (space, at: number) => (/[\s:]/.test(header[at - 1] ?? " ") ? " " : space))
    .replace(/^\t+/gm, (tabs) => "  ".repeat(tabs.length))
    .replace(
      /^(description|argument-hint|name)[ \t]*:[ \t]+([^\s'"|>].*(?:\n+ +\S.*)*)/gim,
      (_, key: string, plain: string) => {
        const joined = plain.replace(/\s*\n\s*/g, " ").trim();
        return `${key}: ${JSON.stringify(/^[“‘]([^“‘]*)[”’]$/.exec(joined)?.[1] ?? joined)}`;
      },
    );
}
