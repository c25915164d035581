import type { Rule } from "../permissions/remembered";
import { quote } from "../text/quote";

/** A host, or a secret file of the workspace. */
export type Wish = Pick<Rule, "prefix"> & { effect: "connect" | "secret" };

/** The user's answers, which hold for the rest of a chat. */
export type Answers = Map<string, boolean>;

/** What one command may have beyond the sandbox, and what it was refused. */
export interface Wishes {
  /** Nothing if the user has not said. */
  answerTo(wish: Wish): boolean | undefined;
  /** May ask the user. */
  admit: (host: string) => Promise<boolean>;
  /** Waits for the open questions, after which no more are asked. Returns the hosts that nobody was there to be asked about. */
  settle(): Promise<Wish[]>;
  /** In words: what Tally has seen the sandbox keep from the command. */
  seen: Set<string>;
}

export const keyOf = ({ effect, prefix }: Wish): string => `${effect} ${prefix}`;

/** Programs try several of `.env`, `.env.local` and their like in a row, which is then one question. */
export function familyOf(name: string): string {
  return name.replace(/(^|\/)\.env(\.[^/]*)?$/, "$1.env*");
}

export function createWishes(
  answers: Answers,
  remembered: Rule[],
  ask?: (wish: Wish) => Promise<boolean>,
): Wishes {
  const questions = new Map<string, Promise<boolean>>();
  const [seen, unasked] = [new Set<string>(), [] as Wish[]];

  function answerTo({ effect, prefix }: Wish): boolean | undefined {
    const keys = [prefix, familyOf(prefix)].map((name) => keyOf({ effect, prefix: name }));
    if (remembered.some((rule) => keys.includes(`${rule.effect} ${rule.prefix}`))) return true;
    return keys.map((key) => answers.get(key)).find((answer) => answer !== undefined);
  }

  async function admit(host: string): Promise<boolean> {
    const wish: Wish = { effect: "connect", prefix: host };
    const known = answerTo(wish);
    if (known === undefined && !questions.has(host)) {
      if (!ask) unasked.push(wish);
      questions.set(host, ask?.(wish).catch(() => false) ?? Promise.resolve(false));
    }
    const isAllowed = known ?? !!(await questions.get(host));
    if (!isAllowed)
      seen.add(`the host ${quote(host)}${known === false ? ", which the user had declined" : ""}`);
    return isAllowed;
  }

  async function settle(): Promise<Wish[]> {
    await Promise.all(questions.values());
    ask = undefined;
    return unasked.splice(0);
  }

  return { answerTo, admit, settle, seen };
}
