import matter from "gray-matter";
import { similarity } from "../text/closest";
import { badOpening, findClosing, MAX_HEADER_LENGTH, MAX_HEADER_LINES } from "./dashes";
import { parseHeader } from "./header";
import type { Span } from "./header-values";
import { RESTRICTION } from "./keys";
import { type Problem, type Range, rangesIn } from "./problem";
import { hasPlaceholder } from "./skeleton";
import { type Field, type SkillText, unreadSkill } from "./skill";

const FALSE = /^(false|no|off|0)$/i;

function neverRun(): never {
  throw new Error("Front matter is never run.");
}

/** Given no options, gray-matter would run `---js` front matter, and cache a failed parse as an empty one. */
const OPTIONS = { engines: { yaml: parseHeader, javascript: neverRun, js: neverRun } };

/** Never throws. */
export function parseSkill(source: string): SkillText {
  const text = source.replace(/^\ufeff+/, "").replace(/\r\n?/g, "\n");
  const rangeOf = rangesIn(text);
  const start = text.length - text.trimStart().length;
  const headerStart = `${text}\n`.indexOf("\n", start);
  const opening = rangeOf(start, headerStart);
  const firstLine = text.slice(start, headerStart).trimEnd();
  if (!/^-{3,}[ \t]*(ya?ml)?$/i.test(firstLine))
    return unreadSkill(text, badOpening(firstLine, opening, text.slice(headerStart).trimStart()));

  const { headerEnd, bodyOffset, unclosed } = findClosing(text, headerStart, opening);
  const header = text.slice(headerStart, headerEnd);
  if (header.length > MAX_HEADER_LENGTH || header.split("\n").length - 1 > MAX_HEADER_LINES) {
    const message = `The front matter is over ${MAX_HEADER_LENGTH} characters or ${MAX_HEADER_LINES} lines. Close it with ---, above the instructions.`;
    return unreadSkill(text, { rule: "front-matter", severity: "error", message, range: opening });
  }

  const { data } = matter(`---${header}\n---`, OPTIONS);
  const { entries = [], slips = [] } = data as Partial<ReturnType<typeof parseHeader>>;
  const inHeader = ([from, to]: Span): Range => rangeOf(headerStart + from, headerStart + to);
  const fields = entries.map(({ key, value, keyAt, valueAt }) => ({
    key,
    value: value.replaceAll("\u00a0", " ").trim(),
    keyRange: inHeader(keyAt),
    valueRange: inHeader(valueAt),
  }));
  const problems = slips.map(({ rule, message, at, fix, fatal }): Problem => {
    const range = inHeader(at);
    return { rule, severity: fatal ? "error" : "warning", message, range, fix: fix && { ...fix, range } };
  });
  if (unclosed) problems.unshift(unclosed);
  const byKey = lastOfEach(fields, problems);
  const description = byKey.get("description")?.value ?? "";
  if (!description && !slips.some(({ fatal }) => fatal)) {
    const message = "The front matter needs a description that says when to use the skill.";
    const range = byKey.get("description")?.keyRange ?? opening;
    problems.push({ rule: "description-missing", severity: "error", message, range });
  }
  const unread = unreadRestriction(text, bodyOffset, fields);
  if (unread) problems.push(unread);
  const restrictions = fields.filter(({ key }) => key === RESTRICTION).map((field) => isOn(field, problems));
  const whyNotForModel = [
    restrictions.includes(true) && `It has ${RESTRICTION}: true.`,
    unread && `Its ${RESTRICTION} cannot be read.`,
    hasPlaceholder(description) && "Its description still has a TODO(…).",
  ].find((reason) => typeof reason === "string");
  const userInvocable = byKey.get("user-invocable");
  return {
    text,
    header: rangeOf(headerStart + 1, Math.min(headerEnd + 1, text.length)),
    fields,
    declaredName: byKey.get("name")?.value || undefined,
    description,
    argumentHint: byKey.get("argument-hint")?.value || undefined,
    modelInvocable: !whyNotForModel,
    whyNotForModel,
    userInvocable: !userInvocable?.value || isOn(userInvocable, problems),
    allowedTools: byKey.get("allowed-tools")?.value || undefined,
    body: text.slice(bodyOffset).trimEnd(),
    bodyOffset,
    problems,
  };
}

/** A line that seems meant to keep the skill from the model, but is misspelt, nested or just below the dashes. */
function unreadRestriction(text: string, bodyOffset: number, fields: Field[]): Problem | undefined {
  const firstParagraph = /^((?!.*```).+(\n|$)){0,20}/.exec(text.slice(bodyOffset))?.[0] ?? "";
  const lines = text.slice(0, bodyOffset + firstParagraph.length).split("\n");
  const read = fields.filter(({ key }) => key === RESTRICTION);
  const line = lines.findIndex(
    (each, index) =>
      looksLikeRestriction(each.replace(/(^|\s)#.*/, "")) &&
      !read.some(({ keyRange: { start, end } }) => start.line <= index && index <= end.line),
  );
  if (line === -1) return undefined;
  const message = `This is not read as ${RESTRICTION}, so to be safe the model is not offered the skill. Write exactly that key in the front matter, on a line of its own and with no indent.`;
  const range = { start: { line, character: 0 }, end: { line, character: lines[line]?.length ?? 0 } };
  return { rule: "restriction", severity: "warning", message, range };
}

function looksLikeRestriction(line: string): boolean {
  if (!/model|invo/i.test(line)) return false;
  if (/disable[-_ ]?model[-_ ]?invocation["':= ]+true["',} ]*$/i.test(line)) return true;
  const [, key = "", value = ""] =
    /^\W*([\w -]{1,40}?)["'”]?(?: *[:：=]\W*(\w*)| true$|$)/.exec(line.slice(0, 200).trimEnd()) ?? [];
  // "enable-model-invocation: false" restricts too.
  if (FALSE.test(value) && /^d/i.test(key)) return false;
  return (
    similarity(key, RESTRICTION) >= 0.7 || /^(disable[-_ ]?model|model[-_ ]?invoca(ble|tion))$/i.test(key)
  );
}

function lastOfEach(fields: Field[], problems: Problem[]): Map<string, Field> {
  const byKey = new Map<string, Field>();
  for (const field of fields) {
    const range = byKey.get(field.key)?.keyRange;
    const message = `"${field.key}" is given again below, and ${field.key === RESTRICTION ? "the stricter" : "the last"} one counts. Remove one.`;
    if (range) problems.push({ rule: "duplicate-key", severity: "warning", message, range });
    byKey.set(field.key, field);
  }
  return byKey;
}

/** Any other value counts as true, which leaves the skill with the user and keeps it from the model. */
function isOn({ key, value, keyRange, valueRange }: Field, problems: Problem[]): boolean {
  if (FALSE.test(value)) return false;
  if (!/^(true|yes|on|1)$/i.test(value)) {
    const range = value ? valueRange : keyRange;
    const message = `${key} takes true or false. Tally reads this as true.`;
    const fix = /^t[rue]{1,4}$/i.test(value) ? { title: "Write true", range, text: "true" } : undefined;
    problems.push({ rule: "not-boolean", severity: "warning", message, range, fix });
  }
  return true;
}
