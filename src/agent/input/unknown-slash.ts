import { existsSync } from "node:fs";
import { CHAT_COMMANDS, type Skill, slashName } from "../../skills/skill";
import { similarity } from "../../text/closest";
import { quote } from "../../text/quote";
import { InputError } from "../input-error";

const MAX_SUGGESTIONS = 10;
const SEND_AS_IT_IS = "To send the message as it is, put its first word in quotes.";

/** The commands that only the editor's message box runs, with what the command line has in their place. */
const BOX_COMMANDS = new Map([
  ["new", "leave out --transcript"],
  ["model", "use --model"],
  ["approval", "use --approve"],
  ["history", "use --transcript"],
  ["export", undefined],
  ["rewind", undefined],
]);

/**
 * For a message that starts with `/typed`, which is no skill. Refuses what was meant as a command: a word by itself, or
 * one near a known name. "/login returns 500" is an ordinary message, and the result is the warning to send it with.
 */
export function checkUnknownSlash(typed: string, given: string, skills: Skill[]): string | undefined {
  const word = typed.toLowerCase();
  if (BOX_COMMANDS.has(word)) {
    const instead = BOX_COMMANDS.get(word);
    const advice = instead ? ` On the command line, ${instead}.` : "";
    throw new InputError(`/${word} works only in the editor's message box.${advice} ${SEND_AS_IT_IS}`);
  }
  const isBare = given === "";
  const commands = word ? [...CHAT_COMMANDS, "plan", ...BOX_COMMANDS.keys()].map((name) => ({ name })) : [];
  const near = [...skills, ...commands].filter(
    ({ name }) => similarity(word, name) >= 0.66 || (isBare && name.startsWith(word)),
  );
  const unknown = typed ? `There is no skill ${quote(typed)}.` : "Name a skill.";
  if (near.length > 0) throw new InputError(`${unknown}${suggest(near)} ${SEND_AS_IT_IS}`);
  const isPath = typed.includes(".") || (typed !== "" && existsSync(`/${typed}`));
  if (isPath) return undefined;
  if (isBare) throw new InputError(`${unknown}${suggest(skills)} ${SEND_AS_IT_IS}`);
  return typed ? `${unknown} The message goes to the model as it is.` : undefined;
}

function suggest(known: Pick<Skill, "name" | "argumentHint">[]): string {
  const names = known.map(({ name, argumentHint }) =>
    [`/${slashName(name)}`, argumentHint?.slice(0, 80)].filter(Boolean).join(" "),
  );
  const more = names.length > MAX_SUGGESTIONS ? ` and ${names.length - MAX_SUGGESTIONS} more` : "";
  return names.length > 0 ? ` Try ${names.slice(0, MAX_SUGGESTIONS).join(", ")}${more}.` : "";
}
