import * as path from "node:path";
import type { Access } from "../transcript/access";
import { resolvePath, rootOf, slashed, type Workspace } from "../workspace/workspace";

export const APPROVAL_MODES = ["read-only", "ask", "edits", "all"] as const;
export type ApprovalMode = (typeof APPROVAL_MODES)[number];

export type Decision =
  { verdict: "allow" } | { verdict: "ask"; why?: string } | { verdict: "deny"; why: string };

const SECRET =
  /^(\.env(\.(?!example$|sample$|template$).+)?|\.netrc|\.npmrc|\.pypirc|\.git-credentials|id_(rsa|dsa|ecdsa|ed25519)|.+\.(pem|key|p12|pfx))$/i;
const STEERING =
  /(^|\/)(\.git|\.vscode|\.tally|\.skills|\.agents|\.claude|\.husky|\.github\/skills|AGENTS\.md|CLAUDE\.md|[^/]+\.code-workspace)(\/|$)/i;

export function isLikelySecret(file: string): boolean {
  return SECRET.test(path.basename(file));
}

export function decide(access: Access, mode: ApprovalMode, workspace: Workspace): Decision {
  const hasEffect = access.effect === "write" || access.effect === "run";
  if (hasEffect && !workspace.trusted) {
    return { verdict: "deny", why: "The folder is in Restricted Mode, so nothing is written or run." };
  }
  if (access.effect === "write" && mode === "read-only") {
    return { verdict: "deny", why: "The approval mode is read-only, so no file is written." };
  }
  if (mode === "all" || access.effect === "count") return { verdict: "allow" };
  if (access.effect === "run") return { verdict: "ask" };

  const file = resolvePath(workspace, access.path);
  const root = rootOf(workspace, file);
  if (!root) return { verdict: "ask", why: "It is outside the workspace." };
  if (isLikelySecret(file)) return { verdict: "ask", why: "It may hold secrets." };
  if (access.effect === "read") return { verdict: "allow" };
  if (STEERING.test(slashed(path.relative(root, file)))) {
    return { verdict: "ask", why: "It steers the agent or can run code by itself." };
  }
  return { verdict: mode === "edits" ? "allow" : "ask" };
}
