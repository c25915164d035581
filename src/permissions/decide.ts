import * as path from "node:path";
import type { Access, Concern, Consultation } from "../transcript/access";
import { displayPath, isWithin, resolvePath } from "../workspace/workspace";
import { judgeLine } from "./line";
import { type Bounds, objectionTo } from "./paths";
import { covers, wordsOfPrefix } from "./prefixes";
import type { Rule } from "./remembered";

export const APPROVAL_MODES = ["read-only", "ask", "edits", "auto", "all"] as const;
export type ApprovalMode = (typeof APPROVAL_MODES)[number];

export interface Policy extends Bounds {
  /** It is `auto` only where the sandbox has been seen to hold. */
  mode: ApprovalMode;
  /** The parts of a line that would do what undo cannot bring back, and why it cannot run in the sandbox if it cannot. */
  foresee?(line: string, cwd: string): Promise<{ concerns: Concern[]; misfit?: string }>;
  shellName(): string;
  rules: Rule[];
  mcpServers?: { id: string; fingerprint: string }[];
  /** The path as a file tool's call gave it, before any link was followed. */
  calledPath?: string;
}

/** The rules that "Always Allow" would store for this access. */
export interface Offer {
  effect: Rule["effect"];
  prefixes: string[];
  server?: Rule["server"];
  /** Whether a prefix, as the user edited it, covers any of this access. */
  fits(prefix: string): boolean;
}

export type Decision =
  | { verdict: "allow"; onlyReads?: boolean }
  | { verdict: "ask"; why?: string; concerns?: Concern[]; offer?: Offer; leavesSandbox?: boolean }
  | { verdict: "deny"; why: string };

const JUDGING_MS = 10_000;
/** Where nothing asks, judging a command only saves two scans of the workspace, and the sandbox. */
const QUICK_JUDGING_MS = 100;

export function hasEffect({ effect }: Access): boolean {
  return effect === "write" || effect === "run" || effect === "mcp";
}

export async function decide(
  access: Exclude<Access, Consultation>,
  policy: Policy,
  signal: AbortSignal,
): Promise<Decision> {
  const { mode, workspace } = policy;
  if (hasEffect(access) && !workspace.trusted) {
    return { verdict: "deny", why: "The folder is in Restricted Mode, so nothing is written or run." };
  }
  if (access.effect === "write" && mode === "read-only") {
    return { verdict: "deny", why: "The approval mode is read-only, so no file is written." };
  }
  if (access.effect === "fetch") return decideFetch(access, policy);
  if (mode === "all" && access.effect !== "run") return { verdict: "allow" };
  switch (access.effect) {
    case "count":
      return { verdict: "allow" };
    case "remember":
      return { verdict: "ask" };
    case "run":
      return decideCommand(access, policy, signal);
    case "connect":
    case "secret": {
      const fits = (prefix: string): boolean => prefix === access.name;
      return { verdict: "ask", offer: { effect: access.effect, prefixes: [access.name], fits } };
    }
    case "mcp":
      return decideMcpTool(access.name, access.server, policy);
    default:
      return decideFile(access.effect, access.path, policy);
  }
}

export function mayRead(given: string, policy: Policy): boolean {
  return policy.mode === "all" || decideFile("read", given, policy).verdict === "allow";
}

function decideFile(effect: "read" | "write", given: string, policy: Policy): Decision {
  const { workspace, mode, rules } = policy;
  const file = resolvePath(workspace, given);
  const objection = objectionTo(
    file,
    effect,
    policy,
    path.resolve(workspace.roots[0], policy.calledPath ?? file),
  );
  if (objection) return { verdict: "ask", why: `It ${objection}.` };
  const fits = (prefix: string): boolean => isWithin(resolvePath(workspace, prefix), file);
  if (
    effect === "read" ||
    mode === "edits" ||
    mode === "auto" ||
    rules.some((rule) => rule.effect === "write" && fits(rule.prefix))
  )
    return { verdict: "allow" };
  const folder = displayPath(workspace, path.dirname(file));
  const prefix = folder === "." ? displayPath(workspace, file) : `${folder}/`;
  return { verdict: "ask", offer: { effect, prefixes: [prefix], fits } };
}

/** A private address may be a router, a cloud's metadata or a tool that trusts its callers, so no mode or rule covers one. */
function decideFetch(
  { host, isPrivate }: Extract<Access, { effect: "fetch" }>,
  { mode, rules }: Policy,
): Decision {
  if (isPrivate) return { verdict: "ask", why: "It is an address of this machine or of a private network." };
  const fits = (prefix: string): boolean => prefix === host;
  return mode === "all" || rules.some((rule) => rule.effect === "fetch" && fits(rule.prefix))
    ? { verdict: "allow" }
    : { verdict: "ask", offer: { effect: "fetch", prefixes: [host], fits } };
}

/** What a server says of its own tools, such as that one only reads, cannot be checked and counts for nothing. */
function decideMcpTool(name: string, serverId: string, { mode, rules, mcpServers }: Policy): Decision {
  if (mode === "read-only")
    return {
      verdict: "ask",
      why: "The approval mode is read-only, and Tally cannot tell what this tool changes.",
    };
  const fits = (prefix: string): boolean => prefix === name;
  const server = mcpServers?.find(({ id }) => id === serverId)?.fingerprint;
  const rule = rules.find(({ effect, prefix }) => effect === "mcp" && fits(prefix));
  if (server && rule?.server === server) return { verdict: "allow" };
  const why = rule && "You always allowed a tool of this name, but the server may have changed since.";
  return { verdict: "ask", why, offer: { effect: "mcp", prefixes: [name], server, fits } };
}

async function decideCommand(
  { command: line, cwd: folder, unsandboxed }: Extract<Access, { effect: "run" }>,
  policy: Policy,
  signal: AbortSignal,
): Promise<Decision> {
  const cwd = resolvePath(policy.workspace, folder);
  const objection = objectionTo(cwd, "list", policy);
  const asksNothing = policy.mode === "all";
  if (objection)
    return asksNothing
      ? { verdict: "allow" }
      : { verdict: "ask", why: `Its folder ${objection}.`, leavesSandbox: policy.mode === "auto" };
  const deadline =
    performance.now() + (asksNothing || policy.mode === "auto" ? QUICK_JUDGING_MS : JUDGING_MS);
  const around = { bounds: policy, shell: policy.shellName(), cwd, signal, deadline };
  let findings = await judgeLine(line, around, []);
  if (findings.length === 0 || asksNothing) return { verdict: "allow", onlyReads: findings.length === 0 };

  if (policy.mode === "auto") {
    const { concerns = [], misfit } = (await policy.foresee?.(line, cwd)) ?? {};
    if (unsandboxed || misfit) return { verdict: "ask", why: misfit, concerns, leavesSandbox: true };
    return concerns.length > 0 ? { verdict: "ask", concerns } : { verdict: "allow" };
  }

  const remembers = policy.mode !== "read-only";
  const prefixes = policy.rules.flatMap(({ effect, prefix }) => {
    const words = remembers && effect === "run" && wordsOfPrefix(prefix);
    return words ? [words] : [];
  });
  if (prefixes.length > 0) findings = await judgeLine(line, around, prefixes);
  if (findings.length === 0) return { verdict: "allow" };

  const concerns = findings.map(({ start, end, why }) => ({ start, end, why }));
  const open = findings.flatMap(({ unremembered }) => unremembered ?? []);
  if (!remembers || open.length < findings.length) return { verdict: "ask", concerns };
  function fits(prefix: string): boolean {
    const words = wordsOfPrefix(prefix);
    return words !== undefined && open.some(({ command }) => covers(words, command));
  }
  const suggestions = [...new Set(open.map(({ suggestion }) => suggestion))];
  return { verdict: "ask", concerns, offer: { effect: "run", prefixes: suggestions, fits } };
}
