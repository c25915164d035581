import matter from "gray-matter";
import { parseHeader, type Slip } from "./header";
import { type Problem, rangesIn } from "./problem";
import { type Field, type SkillText, unreadSkill } from "./skill";

const MAX_HEADER_LENGTH = 32 * 1024;
const MAX_HEADER_LINES = 500;

function neverRun(): never {
  throw new Error("Front matter is never run.");
}

/** Given no options, gray-matter would run `---js` front matter, and cache a failed parse as an empty one. */
const OPTIONS = { engines: { yaml: parseHeader, javascript: neverRun, js: neverRun } };

/** Never throws. The skill loads unless one of its problems is an error. */
export function parseSkill(source: string): SkillText {
  const text = source.replace(/^\ufeff+/, "").replace(/\r\n?/g, "\n");
  const rangeOf = rangesIn(text);
  const start = text.length - text.trimStart().length;
  const headerStart = `${text}\n`.indexOf("\n", start);
  const opening = text.slice(start, headerStart).trimEnd();
  const refuse = (message: string, fix?: Problem["fix"]): SkillText =>
    unreadSkill(text, {
      rule: "front-matter",
      severity: "error",
      message,
      range: rangeOf(start, headerStart),
      fix,
    });

  if (!/^-{3,}[ \t]*(ya?ml)?$/i.test(opening)) {
    const script = /^---\s*\w/.test(opening) ? " Front matter in another language is never run." : "";
    return refuse(`The file must start with YAML front matter between two lines of ---.${script}`);
  }
  const headerEnd = text.indexOf("\n---", headerStart);
  if (headerEnd === -1) {
    const end = `${text.trimEnd()}\n\n`.indexOf("\n\n", headerStart);
    const fix = { title: "Add the closing ---", range: rangeOf(end, end), text: "\n---" };
    return refuse("The front matter needs a closing line of ---.", fix);
  }
  const header = text.slice(headerStart, headerEnd);
  if (header.length > MAX_HEADER_LENGTH || header.split("\n").length - 1 > MAX_HEADER_LINES) {
    return refuse(
      `The front matter is over ${MAX_HEADER_LENGTH} characters or ${MAX_HEADER_LINES} lines. Move the instructions below it.`,
    );
  }

  const { data } = matter(`---${header}\n---`, OPTIONS);
  const { entries = [], slips = [] } = data as Partial<ReturnType<typeof parseHeader>>;
  const inHeader = (from: number, to: number): Problem["range"] =>
    rangeOf(headerStart + from, headerStart + to);
  const fields = entries.map(({ key, value, keyAt, valueAt }) => ({
    key,
    value: value.replaceAll("\u00a0", " ").trim(),
    keyRange: inHeader(...keyAt),
    valueRange: inHeader(...valueAt),
  }));
  const problems = slips.map((slip) => toProblem(slip, inHeader(slip.start, slip.end)));
  const byKey = lastOfEach(fields, problems);
  const description = byKey.get("description");
  if (!description?.value && !slips.some(({ fatal }) => fatal)) {
    problems.push({
      rule: "description-missing",
      severity: "error",
      message: "The front matter needs a description that says when to use the skill.",
      range: description?.keyRange ?? rangeOf(start, headerStart),
    });
  }
  const rest = text.slice(headerEnd + 1).replace(/^-+\s*/, "");
  return {
    text,
    header: rangeOf(headerStart + 1, headerEnd + 1),
    fields,
    declaredName: byKey.get("name")?.value || undefined,
    description: description?.value ?? "",
    argumentHint: byKey.get("argument-hint")?.value || undefined,
    modelInvocable: !isOn(byKey.get("disable-model-invocation"), problems),
    userInvocable: isOn(byKey.get("user-invocable"), problems) ?? true,
    allowedTools: byKey.get("allowed-tools")?.value || undefined,
    body: rest.trimEnd(),
    bodyOffset: text.length - rest.length,
    problems,
  };
}

function toProblem({ rule, message, fix, fatal }: Slip, range: Problem["range"]): Problem {
  return { rule, severity: fatal ? "error" : "warning", message, range, fix: fix && { ...fix, range } };
}

function lastOfEach(fields: Field[], problems: Problem[]): Map<string, Field> {
  const byKey = new Map<string, Field>();
  for (const field of fields) {
    const range = byKey.get(field.key)?.keyRange;
    const message = `"${field.key}" is given again below, and the last one counts. Remove one.`;
    if (range) problems.push({ rule: "duplicate-key", severity: "warning", message, range });
    byKey.set(field.key, field);
  }
  return byKey;
}

/** A misspelt value counts as true, which leaves the skill with the user and keeps it from the model. */
function isOn(field: Field | undefined, problems: Problem[]): boolean | undefined {
  if (!field?.value) return undefined;
  if (/^(false|no|off|0)$/i.test(field.value)) return false;
  if (!/^(true|yes|on|1)$/i.test(field.value)) {
    const { key, valueRange: range } = field;
    const message = `${key} takes true or false. Tally reads this as true.`;
    const fix = { title: "Write true", range, text: "true" };
    problems.push({ rule: "not-boolean", severity: "warning", message, range, fix });
  }
  return true;
}
