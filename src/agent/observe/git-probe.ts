import { readGitStatus } from "../../workspace/git";
import type { Workspace } from "../../workspace/workspace";
import type { Probe } from "./observer";

const FRESH_MS = 5000;

export function gitProbe(workspace: Workspace): Probe {
  return {
    name: "git",
    staysTrue: (ageMs) => ageMs < FRESH_MS,
    read: async (signal) =>
      workspace.trusted
        ? { kind: "git", repository: await readGitStatus(workspace.roots[0], signal) }
        : undefined,
  };
}
