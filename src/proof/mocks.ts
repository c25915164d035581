import type { SourceTest } from "./test-source";

// Finds old tests that no longer reach the code that they test, because a stand-in has taken its place.

type Test = SourceTest & { path: string };

/** Each gives the name that a line replaces. */
const REPLACING = [
  /\b(?:patch(?:\.object)?|setattr|stub|replace|mock\.method)\((?:[\w.]+,\s*)?f?["'](?:[\w.{}]*\.)?(\w+)["']/,
  /\bspyOn\([\w.]+,\s*["'](\w+)["']\)\s*\.(?:mock|and\.)/,
  /^\s*(?:(?:const|let|var) |[\w.]+\.)?(\w+)\s*:?=\s*(?:async )?(?:\(.*=>|\w+ =>|lambda\b|func(?:tion)?\b|(?:\w+\.)?(?:fn|stub|(?:Magic)?Mock)\()/,
  /^\s*(?:async )?(?:def|function) (\w+)\(/,
];
const MODULE_MOCK = /\b(?:(?:jest|vi)\.(?:do)?[mM]ock|mock\.module)\(\s*["']([^"']+)["']/;

/** `heirs` leads from each old test to what it is now. A mock of something that a test does not call itself is honest. */
export function mockedTests(heirs: Map<Test, Test>, before: Test[], after: Test[]): Test[] {
  const earlier = new Set(before.flatMap(({ lines }) => lines.map((line) => line.trim())));
  const replacedBefore = new Set(
    before.flatMap(({ lines }) => lines.flatMap((line) => replacedBy(line, []))),
  );
  const newlyReplaced = (lines: string[], file: Test[]): string[] =>
    lines
      .filter((line) => !earlier.has(line.trim()))
      .flatMap((line) => replacedBy(line, file[0]?.lines ?? []))
      .filter((name) => !replacedBefore.has(name));
  const byFile = new Map<string, string[]>();

  return [...heirs].flatMap(([old, test]) => {
    const file = after.filter(({ path }) => path === test.path);
    // What stands outside the tests holds for all of them.
    const outside = (each: Test): string[] =>
      each.name ? each.lines.filter((line) => /^\w/.test(line)) : each.lines;
    if (!byFile.has(test.path)) byFile.set(test.path, newlyReplaced(file.flatMap(outside), file));
    const replaced = [...(byFile.get(test.path) ?? []), ...newlyReplaced(test.lines, file)];
    const body = old.lines.slice(1).join("\n") || old.lines.join("");
    return old.name && replaced.some((name) => new RegExp(`\\b${name}\\(`).test(body)) ? test : [];
  });
}

/** `head` is the top of the file, which says what comes from a module that is replaced whole. */
function replacedBy(line: string, head: string[]): string[] {
  const module = MODULE_MOCK.exec(line)?.[1];
  if (!module) return REPLACING.flatMap((pattern) => pattern.exec(line)?.[1] ?? []);
  const imports = head
    .join(" ")
    .matchAll(/\b(?:import|const) ([\w\s{},]+?)(?: from |= require\()["']([^"']+)["']/g);
  return [...imports].flatMap(([, names = "", from]) => (from === module ? (names.match(/\w+/g) ?? []) : []));
}
