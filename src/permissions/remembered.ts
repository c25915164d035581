import * as z from "zod";
import type { UserFileName } from "./paths";
import { type Store, userStore } from "./store";

/** `run`: commands that start with these words. `write`: this file, or all under this folder. `mcp`: the tool of this name. */
export interface Rule {
  effect: "run" | "write" | "mcp";
  prefix: string;
}

function storeOf(name: UserFileName, effects: Rule["effect"][]): Store<Rule> & { effects: Rule["effect"][] } {
  // Strict, since a field that is not understood might have narrowed a rule.
  const schema = z.strictObject({ effect: z.enum(effects), prefix: z.string().min(1) });
  return { ...userStore(name, schema), effects };
}

// Two files, as a Tally from before MCP would take the first for damaged if it held such a rule.
const STORES = [storeOf("permissions.json", ["run", "write"]), storeOf("mcp-tools.json", ["mcp"])];

/** `root` is the workspace's first folder. Rejects, with the cause and the fix, if a file cannot be used. */
export async function readRules(root: string): Promise<Rule[]> {
  return (await Promise.all(STORES.map((store) => store.read(root)))).flat();
}

export function addRules(root: string, added: Rule[]): Promise<void> {
  return change(root, added, (rules, own) => [...without(rules, own), ...own]);
}

export function removeRules(root: string, removed: Rule[]): Promise<void> {
  return change(root, removed, without);
}

async function change(
  root: string,
  given: Rule[],
  update: (rules: Rule[], own: Rule[]) => Rule[],
): Promise<void> {
  for (const store of STORES) {
    const own = given.filter(({ effect }) => store.effects.includes(effect));
    if (own.length > 0) await store.change(root, (rules) => update(rules, own));
  }
}

function without(rules: Rule[], others: Rule[]): Rule[] {
  return rules.filter(
    (rule) => !others.some(({ effect, prefix }) => effect === rule.effect && prefix === rule.prefix),
  );
}
