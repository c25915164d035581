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
  if (!text.includes("\n---")) throw new Error("Its front matter needs a closing line of ---.");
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

/** Reads only the keys that Tally uses, so that a slip in another one does not lose the skill. */
function parseHeader(header: string): object {
  const tidy = header
    .replace(/[\u00a0\u3000]/g, (space, at: number) => (/[\s:]/.test(header[at - 1] ?? " ") ? " " : space))
    .replace(/^\t+/gm, (tabs) => "  ".repeat(tabs.length));
  const indent = /^ *(?=[^\s#])/m.exec(tidy)?.[0] ?? "";
  // A line that starts with neither a key nor a comment is a wrapped one, even with no indent.
  const entries = tidy.replaceAll(`\n${indent}`, "\n").split(/\n(?=#|[^\s:：]+[ \t]*[:：])/);
  const fields: Record<string, string> = {};
  for (const entry of entries) {
    const [, key, value = ""] = /^["']?(name|description)["']?[ \t]*[:：](.*)$/is.exec(entry) ?? [];
    if (key) fields[key.toLowerCase()] = parseValue(key.toLowerCase(), value);
  }
  return fields;
}

/** People write `description: Use for: issue #12`, which YAML rejects or cuts short. */
function parseValue(key: string, source: string): string {
  const plain = source.replace(/\s*\n\s*/g, " ").trim();
  if (/^(["']|[|>][-+\d]*(\s|$))/.test(plain)) {
    try {
      return (parseYaml(`value: ${source}`, { schema: "failsafe", logLevel: "error" }) as { value: string })
        .value;
    } catch {
      // As in `"Quick" reviews`, or `'It's for reviews'`.
      if (/^[|>]|^"[^"]*$|^'[^']*$/.test(plain))
        throw new Error(`Its ${key} is not valid YAML. Check its quotes and indentation.`);
    }
  }
  const text = key === "name" ? plain.replace(/(^|\s)#.*/, "") : plain;
  return /^[“‘]([^“‘]*)[”’]$/.exec(text)?.[1] ?? /^(["'])(.*)\1$/.exec(text)?.[2] ?? text;
}
