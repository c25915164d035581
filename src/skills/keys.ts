import { t } from "../text/l10n";

/** The keys of the front matter, each with its help in Markdown. Functions, as the translations load after this file. */
export const KEY_HELP = new Map([
  [
    "name",
    () =>
      t(
        "1 to 64 lowercase letters, digits and single hyphens, the same as the folder's name. `/name` starts the skill.",
      ),
  ],
  [
    "description",
    () =>
      t(
        "All that the model sees before it chooses the skill. Say what it does, **when to use it** in the words that people ask with, and when not to. 1 to 1,024 characters.",
      ),
  ],
  ["argument-hint", () => t('Shown after `/name` in the chat, as in `"[file] [format]"`. Put it in quotes.')],
  [
    "disable-model-invocation",
    () =>
      t(
        "`true` keeps the skill from the model until you type `/name`. For skills that deploy, publish or delete.",
      ),
  ],
  ["user-invocable", () => t("`false` takes the skill off the `/` list. The model can still load it.")],
  ["allowed-tools", () => t("Shown, never obeyed: a skill cannot grant itself permissions.")],
  ["license", () => t("The skill's licence, or the file that holds it. For readers only.")],
  ["compatibility", () => t("What the skill needs, such as programs or network access. For readers only.")],
  ["metadata", () => t("Keys of your own, such as `author` or `version`. For readers only.")],
]);

export const RESTRICTION = "disable-model-invocation";
export const USED_KEYS = [
  "name",
  "description",
  "argument-hint",
  RESTRICTION,
  "user-invocable",
  "allowed-tools",
];
/** With those that are common in skills written for other agents. */
export const KNOWN_KEYS = [
  ...KEY_HELP.keys(),
  ..."author version tags category model context agent tools".split(" "),
];

const KEY = /^ *(["'“‘]?([\p{L}\w$][\p{L}\w./-]*(?: [\p{L}\w.-]+){0,2})["'”’]?)([ \t]*[:：])([ \t]?)/u;
const WITHOUT_COLON = new RegExp(
  String.raw`^ *(${KNOWN_KEYS.join("|").replaceAll("-", "[-_ ]")})(?![\w./-]|\s*[:：])(\s*[=;]\s*|\s+-\s+|\s*)`,
  "i",
);

/** A key at the start of a line. */
export interface TypedKey {
  /** A key that Tally uses is in its proper spelling. */
  name: string;
  length: number;
  /** Where the colon and the space after it end. */
  end: number;
  isUsed: boolean;
  fault?: "colon" | "spelling";
}

const properly = (typed: string): string => typed.toLowerCase().replace(/[_ ]/g, "-");

export function keyOf(line: string): TypedKey | undefined {
  const [whole, typed = "", bare = "", colon = "", space] = KEY.exec(line) ?? [];
  if (!whole) return undefined;
  const isUsed = USED_KEYS.includes(properly(bare));
  const isYaml = colon.endsWith(":") && (space !== "" || whole.length === line.length);
  // Otherwise a wrapped line that starts with a URL would count.
  if (!isUsed && !isYaml) return undefined;
  const name = isUsed ? properly(bare) : bare;
  const fault = name !== bare || !isYaml || (isUsed && /[“‘]/.test(typed)) ? "spelling" : undefined;
  return { name, length: typed.length, end: whole.length, isUsed, fault };
}

/** As in `description Adds a…`. After an unfinished sentence, "name of the file" is more likely the rest of that. */
export function keyWithoutColon(line: string, header: string, isMidSentence: boolean): TypedKey | undefined {
  const [whole, typed = ""] = WITHOUT_COLON.exec(line) ?? [];
  if (!whole) return undefined;
  const name = properly(typed);
  const isUsed = USED_KEYS.includes(name);
  if (!isUsed && (name !== typed || keyOf(line))) return undefined;
  if (name !== RESTRICTION && new RegExp(`^ ?${name} *[:：]`, "im").test(header)) return undefined;
  const isEverydayWord = name === "name" || !isUsed;
  if (isEverydayWord && isMidSentence && !/^(\S*[^\s.,]|["'[].*|)$/.test(line.slice(whole.length)))
    return undefined;
  return { name, length: typed.length, end: whole.length, isUsed, fault: "colon" };
}

/** With or without a colon, when nothing is known of the line above. */
export function anyKeyOf(line: string, header = ""): TypedKey | undefined {
  return keyWithoutColon(line, header, true) ?? keyOf(line);
}
