import * as path from "node:path";
import { quote } from "../text/quote";
import type { Problem } from "./problem";
import { isReserved, type LintTarget } from "./skill";

const MAX_NAME_LENGTH = 64;

/** What keeps `name` from being a skill's name, if anything. */
export function nameFault(name: string): string | undefined {
  if (name.length === 0 || name.length > MAX_NAME_LENGTH)
    return `A name has 1 to ${MAX_NAME_LENGTH} characters, and this one has ${name.length}.`;
  if (!/^[a-z0-9]+(-[a-z0-9]+)*$/.test(name))
    return "A name has only lowercase letters and digits, with single hyphens between them, as in review-sql.";
  return undefined;
}

/** The nearest valid name. Empty if `text` has no Latin letter or digit. */
export function toName(text: string): string {
  const words = text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/([a-z])([A-Z])/g, "$1-$2")
    .toLowerCase()
    .match(/[a-z0-9]+/g);
  return (words ?? []).join("-").slice(0, MAX_NAME_LENGTH).replace(/-$/, "");
}

/** Empty if a new name would lose text, as when the next line was joined to this one. */
function betterName(name: string, folderName: string): string {
  if (/\s/.test(name)) return /^[\w -]{1,64}$/.test(name) ? toName(name) : "";
  return nameFault(folderName) ? toName(name || folderName) : folderName;
}

export function lintName({ file, fields, header }: LintTarget): Problem[] {
  if (!header) return [];
  const folder = path.dirname(file);
  const folderName = path.basename(folder);
  const field = fields.findLast(({ key }) => key === "name");
  const better = betterName(field?.value ?? "", folderName);
  const title = `Set the name to ${better}`;

  if (!field?.value) {
    const line = field ? { start: field.keyRange.start, end: field.valueRange.end } : undefined;
    const margin = " ".repeat(fields[0]?.keyRange.start.character ?? 0);
    const fix = line
      ? { title, range: line, text: `name: ${better}` }
      : { title, range: { start: header.start, end: header.start }, text: `${margin}name: ${better}\n` };
    const above = header.start.line - 1;
    return [
      {
        rule: "name-missing",
        severity: "warning",
        message: `There is no name. Tally takes the folder's, ${quote(folderName)}, but the format requires one.`,
        range: line ?? { start: { line: above, character: 0 }, end: { line: above, character: 3 } },
        fix: better ? fix : undefined,
      },
    ];
  }

  const { value: name, valueRange: range } = field;
  const fix =
    better && better !== name && range.start.line === range.end.line
      ? { title, range, text: better }
      : undefined;
  const fault = nameFault(name);
  if (fault) return [{ rule: "name-invalid", severity: "error", message: fault, range, fix }];
  if (name !== folderName) {
    const message = `The name must equal its folder's, ${quote(folderName)}.`;
    const rename = { title: `Rename the folder to ${name}`, from: folder, to: path.join(folder, "..", name) };
    return [{ rule: "name-folder", severity: "error", message, range, fix, rename }];
  }
  if (!isReserved(name)) return [];
  const message = `/${name} is a command of the chat, so it cannot start this skill. Choose another name.`;
  return [{ rule: "name-reserved", severity: "warning", message, range }];
}
