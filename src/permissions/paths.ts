import { readdirSync } from "node:fs";
import * as path from "node:path";
import { tallyHome } from "../workspace/home";
import { isWithin, rootOf, slashed, throughLinks, type Workspace } from "../workspace/workspace";

/** What a path is judged against. */
export interface Bounds {
  workspace: Workspace;
  /** Folders that may be read as if they were in the workspace. */
  readable: string[];
  /** Files and folders that steer the agent, besides those known by name. */
  protected: string[];
  /** The keys that Tally was given, which are hidden like those that it knows by their look. */
  secrets?(): Iterable<string>;
}

/** `list` learns names, sizes and times, but no content. */
export type PathUse = "list" | "read" | "write";

const SECRET_NAMES = [
  /\.(env|dev\.vars|secrets)([._~-].*)?/,
  /\.(envrc|netrc|npmrc|pypirc|pgpass|git-credentials|htpasswd|s3cfg|boto|vault-token|terraformrc|my\.cnf)|_netrc/,
  /id_(rsa|dsa|ecdsa|ed25519)(?!.*\.pub$)([._~-].*)?/,
  /.+\.(env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars(\.json)?)|.*\.tfstate(\..*)?|(.*\.)?kubeconfig/,
  // Data, not source code or a manual.
  /(.*[._-])?(secrets?|credentials)([._-].*)?\.(json|ya?ml|toml|ini|properties|conf|cfg|csv)(\.bak|~)?|(secrets?|credentials)\.(txt|xml)/,
  /(.*[._-])?service[_-]?account.*\.json|\.mcp\.json|claude_desktop_config\.json/,
];
const SECRET_NAME = new RegExp(`^(${SECRET_NAMES.map(({ source }) => source).join("|")})$`, "i");
const SAMPLE_NAME =
  /^\.(env|dev\.vars|secrets).*\.(example|sample|template)$|[._-](example|sample|template|schema)\.(json|ya?ml|toml|tfvars)$/i;
const SECRET_PLACE =
  /(^|\/)(\.(ssh|gnupg)\/|(\.(aws|cargo|gem)\/credentials|\.kube\/config|\.docker\/config\.json|\.(vscode|cursor|tally)\/mcp\.json|gh\/hosts\.yml)$)/i;

const PROTECTED_NAMES = (
  ".git .gitconfig .config/git .githooks .husky .vscode .devcontainer .tally .skills .agents .claude .github/skills .github/agents " +
  "AGENTS.md CLAUDE.md .mcp.json .pre-commit-config.yaml lefthook.yml " +
  ".envrc .profile .bashrc .bash_profile .zprofile .zshenv .zshrc"
).split(" ");
const PROTECTED = new RegExp(
  `(^|/)(${PROTECTED_NAMES.join("|").replaceAll(".", "\\.")}|[^/]+\\.code-workspace)(/|$)`,
  "i",
);

/** The names that are protected only in a certain folder, as `skills` is in `.github`. */
export const PROTECTED_IN_A_FOLDER = new Set(PROTECTED_NAMES.flatMap((name) => name.split("/").slice(1)));

/** `path` is relative to the workspace, or a part of such a path. */
export function isProtectedName(path: string): boolean {
  return PROTECTED.test(path);
}

export function isLikelySecret(file: string): boolean {
  const name = path.basename(file);
  return (SECRET_NAME.test(name) && !SAMPLE_NAME.test(name)) || SECRET_PLACE.test(file.replaceAll("\\", "/"));
}

/** The files in `~/.tally` that say what may run. */
const USER_FILES = [
  "permissions.json",
  "mcp-tools.json",
  "mcp-approvals.json",
  "mcp.json",
  "sandbox.json",
  "web.json",
] as const;
export type UserFileName = (typeof USER_FILES)[number];

export function userFile(name: UserFileName): string {
  return path.join(tallyHome(), name);
}

const resolved = new WeakMap<Bounds, Omit<Bounds, "workspace">>();

/** A hook or a settings file is often a link to a file among the sources. */
export function linksIn(folder: string): string[] {
  try {
    const links = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isSymbolicLink());
    return links.map(({ name }) => path.join(folder, name));
  } catch {
    return [];
  }
}

/** Any of these may be a link to a place with an ordinary name. One command may name thousands of files. */
function placesOf(bounds: Bounds): Omit<Bounds, "workspace"> {
  const named = (root: string): string[] =>
    [...PROTECTED_NAMES, ".git/hooks"]
      .map((name) => path.join(root, name))
      .flatMap((place) => [place, ...linksIn(place)]);
  const places = resolved.get(bounds) ?? {
    readable: bounds.readable.map(throughLinks),
    protected: [
      ...bounds.workspace.roots.flatMap(named),
      ...bounds.protected,
      ...USER_FILES.map(userFile),
      path.dirname(userFile("permissions.json")),
    ].map(throughLinks),
  };
  resolved.set(bounds, places);
  return places;
}

/**
 * Why this use of `file` (absolute, through links) asks in every mode but `all`, as the end of a sentence.
 * `named` is the absolute path by which it was asked for, since a link's name may be the telling one.
 */
export function objectionTo(file: string, use: PathUse, bounds: Bounds, named = file): string | undefined {
  const root = rootOf(bounds.workspace, file);
  const isAmong = (kind: "readable" | "protected"): boolean =>
    placesOf(bounds)[kind].some((place) => isWithin(place, file));
  if (!root && (use === "write" || !isAmong("readable"))) return "is outside the workspace";
  const isProtected =
    root &&
    use === "write" &&
    ([file, named].some((each) => isProtectedName(slashed(path.relative(root, each)))) ||
      isAmong("protected"));
  if (isProtected) return "steers the agent or can run code by itself";
  return use !== "list" && [file, named].some(isLikelySecret) ? "may hold secrets" : undefined;
}
