import { execFileSync } from "node:child_process";
import { scratchFolder } from "./scratch";

/** For a command line of the model's. */
export const GIT = "git -c user.name=T -c user.email=t@example.com";

export function git(cwd, ...args) {
  const env = { PATH: process.env.PATH, HOME: cwd, GIT_CONFIG_NOSYSTEM: "1" };
  return execFileSync("git", [...GIT.split(" ").slice(1), ...args], {
    cwd,
    env,
    stdio: "pipe",
    encoding: "utf8",
  });
}

/** With one commit on the branch fix/cart, which has all of the files that are not ignored, and those in `forced`. */
export function repositoryOf(files, forced = []) {
  const root = scratchFolder(files);
  git(root, "init", "-b", "fix/cart");
  git(root, "add", ".");
  if (forced.length > 0) git(root, "add", "-f", ...forced);
  git(root, "commit", "-m", "Start");
  return root;
}
