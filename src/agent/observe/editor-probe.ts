import * as path from "node:path";
import type { ChatFacts } from "../../facts/facts";
import { addedTo } from "../../text/differences";
import {
  displayPath,
  type EditorSenses,
  type ErrorReport,
  rootOf,
  type Workspace,
} from "../../workspace/workspace";
import type { Probe } from "./observer";

export function editorProbe(workspace: Workspace, editor: EditorSenses): Probe {
  return {
    name: "editor",
    staysTrue: () => false,
    read() {
      const active = editor.active();
      return Promise.resolve({
        kind: "editor",
        active: active && { ...active, path: displayPath(workspace, active.path) },
        unsaved: editor.unsaved().map((file) => displayPath(workspace, file)),
      });
    },
  };
}

export function problemsProbe(workspace: Workspace, editor: EditorSenses, facts: ChatFacts): Probe {
  let baseline: { task: number; errors: ErrorReport[] } | undefined;
  const idOf = (error: ErrorReport): string => `${error.path}\n${error.identity}`;

  return {
    name: "problems",
    staysTrue: () => false,
    read() {
      const reported = editor.errors().filter((error) => rootOf(workspace, error.path));
      if (baseline?.task !== facts.task.number) baseline = { task: facts.task.number, errors: reported };
      // What was reported before an edit says nothing about the file as it is now.
      const unchecked = [...facts.files.edited]
        .filter(
          ([name, { editedAt = 0 }]) =>
            (editor.checkedAt(path.resolve(workspace.roots[0], name)) ?? 0) < editedAt,
        )
        .map(([name]) => name);
      const errors = reported.filter((error) => !unchecked.includes(displayPath(workspace, error.path)));

      const added = addedTo(baseline.errors, errors, idOf);
      const files = [...new Set([...added, ...errors].map((error) => displayPath(workspace, error.path)))];
      return Promise.resolve({
        kind: "problems",
        errors: errors.length,
        newErrors: added.length,
        files,
        unchecked,
      });
    },
  };
}
