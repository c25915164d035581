import { plural } from "../../text/plural";
import type { ReadingOf } from "../../transcript/readings";
import { clauses, type Gauge, namesOf, probedLine, type View } from "../gauge";

export function editorGauge(): Gauge {
  let editor: ReadingOf<"editor"> | undefined;
  let problems: ReadingOf<"problems"> | undefined;
  return {
    fold(event) {
      if (event.type !== "observation") return;
      if (event.reading.kind === "editor") editor = event.reading;
      if (event.reading.kind === "problems") problems = event.reading;
    },
    lines: (view) => [
      ...probedLine("editor", "editor", view, editor ? describeEditor(editor, view) : ""),
      ...probedLine(
        "problems",
        "problems",
        view,
        problems ? describeProblems(problems, view) : "",
        problems?.newErrors ? "fix the new ones" : "",
      ),
    ],
  };
}

function describeEditor({ active, unsaved }: ReadingOf<"editor">, view: View): string {
  const [from, to] = active?.lines ?? [];
  const selection =
    from === undefined ? "" : from === to ? `, line ${from} selected` : `, lines ${from}-${to} selected`;
  return clauses(
    active && `active ${view.name(active.path)}${selection}`,
    unsaved.length > 0 && `unsaved ${namesOf(unsaved, view)}`,
  );
}

function describeProblems(
  { errors, newErrors, files, unchecked }: ReadingOf<"problems">,
  view: View,
): string {
  return clauses(
    errors > 0 && `${plural(errors, "error")} (${newErrors} new in this task) in ${namesOf(files, view)}`,
    unchecked.length > 0 && `unknown for ${namesOf(unchecked, view)}`,
  );
}
