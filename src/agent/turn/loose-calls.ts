import type { ReplyBlock, ToolSpec } from "../../transcript/events";
import { textOf } from "../../transcript/messages";

// Small models, and servers that parse their calls badly, often come close to a valid call.

interface Schema {
  type?: string | string[];
  properties?: Record<string, Schema>;
  items?: Schema;
}

/** How chat templates have a call begin. */
const CALL_MARK =
  /<(tool_call|function(_calls?)?)[=> ]|<invoke name=|\[TOOL_CALLS\]|<\|(python_tag|tool_call\w*)\|?>|<｜(tool▁call|DSML)|<\|channel\|>commentary to=/g;
const JSON_CALL = /\{\s*"(name|tool|function|type|tool_calls|arguments)"\s*:/g;
const ARGUMENTS = /"(arguments|parameters|input|args)"/;
/** How far behind its start a call names its tool. */
const NAME_WITHIN = 120;
/** Only Tally writes this line, so a reply that ends on a paragraph with one has made up a command's outcome. */
const RESULT_LINE = /^\[(ok|error: \w+); exit \d+[;\]]/m;
const FENCED = /```[^]*?(```|$)/g;
const IN_LINE = /`[^`\n]*`/g;

/** Takes `"2"`, `"true"` and a list in a string for what they mean, where the tool's schema asks for no text. */
export function withPlainValues(content: ReplyBlock[], tools: ToolSpec[] = []): ReplyBlock[] {
  return content.map((block) => {
    const tool = block.type === "tool_use" && tools.find(({ name }) => name === block.name);
    return tool ? { ...block, input: asMeant(block.input, tool.input_schema) as typeof block.input } : block;
  });
}

function asMeant(given: unknown, schema: Schema | undefined): unknown {
  const types = [schema?.type ?? []].flat();
  const value = typeof given === "string" && !types.includes("string") ? parsedAs(given, types) : given;
  if (Array.isArray(value)) return value.map((item) => asMeant(item, schema?.items));
  if (!value || typeof value !== "object") return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, each]) => [name, asMeant(each, schema?.properties?.[name])]),
  );
}

function parsedAs(text: string, types: string[]): unknown {
  try {
    const value: unknown = JSON.parse(/^(True|False)$/.test(text) ? text.toLowerCase() : text);
    const type = Array.isArray(value) ? "array" : typeof value;
    // A long id would lose digits as a number.
    const isExact = typeof value !== "number" || Math.abs(value) <= Number.MAX_SAFE_INTEGER;
    return isExact && (types.includes(type) || (type === "number" && types.includes("integer")))
      ? value
      : text;
  } catch {
    return text;
  }
}

/** Whether a reply makes no call, and its words are one, or its result. A call that it only speaks of is in code, with more to follow. */
export function writesCallAsText(content: ReplyBlock[], tools: ToolSpec[] = []): boolean {
  if (tools.length === 0 || content.some(({ type }) => type === "tool_use")) return false;
  const whole = textOf({ content }).trim();
  const text = whole
    .replace(FENCED, (fenced, _, at: number) =>
      at + fenced.length === whole.length ? fenced.replace(/```\w*/g, "") : "",
    )
    .replace(IN_LINE, "");
  const names = tools.map(({ name }) => name).join("|");
  const following = (start: RegExp): string[] =>
    [...text.matchAll(start)].map(({ index }) => text.slice(index));
  const namesTool = (rest: string): boolean =>
    new RegExp(`[^\\w ](\\s*)(${names})\\s*[^\\w\\s.,]`).test(rest.slice(0, NAME_WITHIN));
  return (
    following(CALL_MARK).some((rest) => namesTool(rest) || /^\S+\s*\[?\{\s*"name"/.test(rest)) ||
    following(JSON_CALL).some((rest) => namesTool(rest) && ARGUMENTS.test(rest)) ||
    RESULT_LINE.test(whole.replace(FENCED, "").split("\n\n").at(-1) ?? "") ||
    // As Python, which Llama and Gemma write.
    new RegExp(`^\\s*(\\[|print\\((\\w+\\.)?)?(${names})\\(\\w+=[^]*\\)\\]?\\s*$(?![^])`, "m").test(text)
  );
}
