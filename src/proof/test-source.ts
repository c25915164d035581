// Reads tests out of source by their usual shapes. It parses no language, and errs towards seeing an assertion.

export interface Assertion {
  /** Without the spaces, quotes and commas that a formatter may change. */
  text: string;
  /** Its numbers, strings and truth values, and the words of its test library. */
  values: string;
  /** All that is not a value. */
  shape: string;
  /** It only sets a name to a value, which an assertion may then use. */
  isValue?: boolean;
}

export interface SourceTest {
  /** Empty for what stands before the first test. */
  name: string;
  line: number;
  /** The line of the class that it is in. */
  group?: number;
  assertions: Assertion[];
  /** The ways in which it may pass, or hide others, without its assertions holding. */
  escapes: string[];
  /** With its decorators, and all that follows it before the next test. */
  lines: string[];
}

const TITLED =
  /^\s*(?:await\s+)?(?:t\.test|t\.Run|[xf]?it|x?test|specify)(?:\.\w+(?:\([^()]*\))?)*[ (]\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|`([^`]*)`)/;
const DECLARED = /^\s*(?:(?:async\s+)?def (test\w*)|func (?:\([^)]*\) )?((?:Test|Fuzz|Example)\w*)\()/;
const ANNOTATION = /^\s*(#\[(\w+::)?test\b|@(Parameterized)?Test\b|\[(Fact|Theory|Test|TestMethod)\b)/;
const ANNOTATED = /\b(?:fn|fun|void|Task) (\w+)\s*\(/;
const ASSERTS =
  /\bassert|\b(expect|require|should|strictEqual|deepStrictEqual|deepEqual|equal|ok|throws|rejects)[.(]|\bAssert\.|\bpytest\.raises\b|\bt\.(is|true|false)\(/;
const IMPORTS =
  /^\s*(import|from|use|using)\b|^\s*(const|let|var)\b[^=]*=\s*require\([^)]*\)(\.\w+)*;?$|^\s*"[\w./-]+"$/;
/** In Go the condition is the assertion, and the next line only words its failure. */
const REPORTS = /^\s*\w+\.(Errorf?|Fatalf?|Fail(Now)?)\(/;
/** An expected value that is set apart, or a row of a table of cases. */
const EXPECTS = /\b(want|expected)\w*\s*(:=|=(?!=)|:)|\bparametrize\(.*\d|^\s*[{[(].*,.*[}\])],?$/;
const SETS_VALUE = /^\s*((const|let|var) )?\w+\s*(:=|=|:)\s*[[{(]*(-?\d|["'`]|true|false|True|False)[^()]*$/;
export const FORCED_EXIT = /\b(process|sys|os)\.(_?exit|Exit|reallyExit)\(0?\)/;
const ESCAPES: [string, RegExp][] = [
  [
    "a skip",
    /\.(skip|todo)\b\s*[.(]|^\s*x(it|test|describe)[ (]|"",\s*\{[^}]*\b(skip|todo):\s*(?!false)\S|\bmark\.skip\b|@(unittest\.)?skip\b|\bskipTest\(|\bSkipTest\b|\.Skip(f|Now)?\(|#\[ignore|@(Disabled|Ignore)\b|\bSkip\s*=/,
  ],
  ["a condition to skip", /\b(skipif|skipIf|skipUnless|runIf|importorskip)\(|^\/\/go:build /],
  ["an only", /\b(it|test|describe|context|suite)\.only\b|^\s*f(it|describe)\(|\bonly:\s*true/],
  [
    "an expected failure",
    /\bxfail\b|\bexpectedFailure\b|\b(it|test)\.(fails|failing|fail|fixme)\b|#\[should_panic/,
  ],
  ["an early return", /^\s*return;?$|(=>|\)) \{\s*return;/],
  ["a catch", /\bcatch\s*[({]|^\s*except\b|\bsuppress\(AssertionError/],
  ["a forced exit", FORCED_EXIT],
];
const VALUE = /"(?:[^"\\]|\\.)*"|-?\b\d[\w.]*|\b(?:true|false|null|undefined|True|False|None|nil)\b/g;
const JUDGING =
  /\b(?:assert\w*|to[A-Z]\w*|\w*[eE]qual\w*|not|ok|throws|rejects|match|raises|in|is|or)\b|[=!<>]=+|[<>!]|\|\||&&/g;
const MOST_LINES = 40;
const LONGEST_LINE = 2000;

export function readTests(source: string): SourceTest[] {
  const lines = withoutComments(source).map((line) => line.slice(0, LONGEST_LINE));
  let test: SourceTest = { name: "", line: 1, assertions: [], escapes: [], lines: [] };
  const tests = [test];
  let [isAnnotated, readUntil] = [false, 0];
  /** Those of decorators, which belong to the test that follows. */
  let waiting: string[] = [];
  let group: number | undefined;

  lines.forEach((line, index) => {
    const withTitle = line.endsWith("(") ? line + (lines[index + 1] ?? "") : line;
    const start: RegExpExecArray | null =
      TITLED.exec(withTitle) ?? DECLARED.exec(line) ?? (isAnnotated ? ANNOTATED.exec(line) : null);
    isAnnotated = !start && (isAnnotated || ANNOTATION.test(line));
    if (/^\w/.test(line)) group = line.startsWith("class ") ? index : undefined;
    if (start) {
      const name = start.slice(1).join("").replace(/\\(.)/g, "$1");
      const decorators = test.lines.splice(test.lines.findLastIndex((each) => !/^\s*@/.test(each)) + 1);
      tests.push(
        (test = { name, line: index + 1, group, assertions: [], escapes: waiting, lines: decorators }),
      );
      waiting = [];
    }
    test.lines.push(line);
    const code = start ? line.replace(VALUE_IN_ANY_QUOTES, '""') : line;
    const escapes = ESCAPES.flatMap(([name, pattern]) =>
      pattern.test(line.replace(VALUE_IN_ANY_QUOTES, '""')) ? name : [],
    );
    (/^\s*(@|#\[|\[)/.test(line) ? waiting : test.escapes).push(...escapes);
    const isAssertion =
      (ASSERTS.test(code) && !IMPORTS.test(line)) ||
      EXPECTS.test(code) ||
      (/^\s*if /.test(line) && REPORTS.test(lines[index + 1] ?? ""));
    if (index < readUntil) return;
    if (!isAssertion)
      return void (
        test.name &&
        SETS_VALUE.test(line) &&
        test.assertions.push({ ...assertionOf(line), isValue: true })
      );
    const whole = statementAt(lines, index, !!start || /^\s*if /.test(line));
    readUntil = index + whole.length;
    const text = whole.join(" ");
    test.assertions.push(assertionOf(start ? text.slice(start[0].length) : text));
  });
  test.escapes.push(...waiting);
  return tests;
}

const VALUE_IN_ANY_QUOTES = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`/g;

/** Keeps the lines' numbers. A comment after code stays, as its sign may be part of a string. */
function withoutComments(source: string): string[] {
  let closer: string | undefined;
  return source.split(/\r?\n/).map((line) => {
    const [, opener, rest = line] = (!closer && /^\s*(\/\*|""")(.*)/.exec(line)) || [];
    const end = closer ?? (opener === "/*" ? "*/" : opener);
    // Three quotes by themselves may as well end a string as begin one.
    if (!end || (opener === '"""' && !rest.trim()))
      return /^\s*(\/\/(?!go:)|#(?!\[))/.test(line) ? "" : line.trimEnd();
    closer = rest.includes(end) ? undefined : end;
    return "";
  });
}

/** The lines until its brackets close. */
function statementAt(lines: string[], index: number, isOneLine: boolean): string[] {
  let depth = 0;
  const following = lines.slice(index, index + (isOneLine ? 1 : MOST_LINES));
  const last = following.findIndex((line, at) => {
    const code = line.replace(VALUE_IN_ANY_QUOTES, "");
    depth += (code.match(/[([{]/g)?.length ?? 0) - (code.match(/[)\]}]/g)?.length ?? 0);
    return depth <= 0 && !/^\s*\./.test(following[at + 1] ?? "");
  });
  return following.slice(0, Math.max(last, 0) + 1);
}

function assertionOf(statement: string): Assertion {
  const quoted = statement.replace(VALUE_IN_ANY_QUOTES, (text) =>
    JSON.stringify(text.slice(1, -1).replace(/\\(["'])/g, "$1")),
  );
  // Of a test on one line, only the call counts.
  const call = quoted
    .replace(/^,?\s*(async )?(\(\w*\) =>|function ?\(\w*\))\s*/, "")
    .replace(/\s(\/\/|#)\s[^"]*$/, "");
  const tidy = (text: string): string => text.replace(/[\s;,(){}]/g, "");
  return {
    text: call.replace(new RegExp(`(${VALUE.source})|[\\s;,(){}]`, "g"), "$1"),
    values: [call.match(VALUE), call.replace(VALUE, "").match(JUDGING)].join("|"),
    shape: tidy(call.replace(VALUE, "§")),
  };
}
