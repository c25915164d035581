import { sha256 } from "../text/hash";

/** OpenAI's limit, the lowest. */
const MAX_TOOL_NAME = 64;
const MAX_SERVER_ID = 24;
const TAG_LENGTH = 6;

export function isMcpTool(name: string): boolean {
  return name.startsWith("mcp__");
}

export function toolPrefix(serverId: string): string {
  return `mcp__${serverId}__`;
}

/** It has no `__` and no `_` at its end, so no server's prefix is the start of another's. */
export function serverId(name: string, file: string, taken: string[]): string {
  const plain = name.replace(/[^a-zA-Z0-9-]+/g, "_").replace(/^_|_$/g, "");
  const isFree = plain && plain.length <= MAX_SERVER_ID && !taken.includes(plain);
  return isFree ? plain : tagged(plain, taken.includes(plain) ? `${file}\0${name}` : name, MAX_SERVER_ID);
}

/** The name that the model calls each of a server's tools by. */
export function toolNames(id: string, names: string[]): Map<string, string> {
  const prefix = toolPrefix(id);
  const fitted = fitNames(names, MAX_TOOL_NAME - prefix.length);
  return new Map([...fitted].map(([name, fit]) => [name, prefix + fit]));
}

/** Gives each name one of its own that every API accepts, whatever their order. A valid one stays as it is. */
export function fitNames(names: string[], maxLength: number): Map<string, string> {
  const plainOf = (name: string): string => name.replace(/[^\w-]+/g, "_");
  const uses = new Map<string, number>();
  for (const name of new Set(names)) uses.set(plainOf(name), (uses.get(plainOf(name)) ?? 0) + 1);
  return new Map(
    names.map((name) => {
      const plain = plainOf(name);
      const isFree = plain && plain.length <= maxLength && (plain === name || uses.get(plain) === 1);
      return [name, isFree ? plain : tagged(plain, name, maxLength)];
    }),
  );
}

function tagged(plain: string, identity: string, maxLength: number): string {
  const tag = sha256(identity).slice(0, TAG_LENGTH);
  return [plain.slice(0, maxLength - TAG_LENGTH - 1), tag].filter(Boolean).join("-");
}
