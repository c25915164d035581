import * as z from "zod";
import type { UserFileName } from "./paths";
import { type Store, userStore } from "./store";

/** `run`: commands that start with these words. `write`: this file, or all under this folder. `mcp`: the tool of this name.
 * `connect` and `secret`: a host that sandboxed commands may reach, and a file that they may read.
 * `fetch`: a public host whose pages may be fetched. */
export interface Rule {
  effect: "run" | "write" | "mcp" | "connect" | "secret" | "fetch";
  prefix: string;
  /** For `mcp`: the fingerprint of the server that it was given for. Without one, the rule covers no call. */
  server?: string;
}

function storeOf(name: UserFileName, effects: Rule["effect"][]): Store<Rule> & { effects: Rule["effect"][] } {
  // Strict, since a field that is not understood might have narrowed a rule.
  const schema = z.strictObject({
    effect: z.enum(effects),
    prefix: z.string().min(1),
    server: z.string().optional(),
  });
  return { ...userStore(name, schema), effects };
}

const MCP_STORE = storeOf("mcp-tools.json", ["mcp"]);
const STORES = [
  storeOf("permissions.json", ["run", "write"]),
  MCP_STORE,
  storeOf("sandbox.json", ["connect", "secret"]),
  storeOf("web.json", ["fetch"]),
];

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

/** Removes them in every workspace, since a server's folder may be part of several. */
export async function removeServerRules(fingerprint: string): Promise<void> {
  for (const root of await MCP_STORE.roots())
    await MCP_STORE.change(root, (rules) => rules.filter(({ server }) => server !== fingerprint));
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
