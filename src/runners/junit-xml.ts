import { parseXml, XmlElement } from "@rgrove/parse-xml";
import { MAX_LINE } from "./lines";
import { addFailure, increase, type Run } from "./run";
import { MAX_FAILURES } from "./summary";

const MAX_TRACE_LINES = 200;
/** XML forbids these, but runners copy them from a test's coloured output. */
const CONTROLS = /[^\t\n\r -\ufffd]|&#(?:[12]?\d|3[01]|x0*1?[\da-f]);/gi;

/** Throws if the text is not XML. The parser expands no entity that a document defines. */
export function parseReport(xml: string): Run {
  // Surefire escapes a control character as "&amp#27;".
  const text = xml.replace(CONTROLS, " ").replaceAll("&amp#", "&amp;#");
  const { root } = parseXml(text, { ignoreUndefinedEntities: true });
  const totals = { passed: 0, failed: 0, skipped: 0 };
  const run: Run = { runner: "junit", kind: "tests", ...totals, failures: [], lastAt: 0, finished: true };
  if (root) countSuite(root, run);
  return run;
}

/** Counts the cases, as the totals in a suite's attributes may or may not include its inner suites. */
function countSuite(suite: XmlElement, run: Run): void {
  const [cases, inner] = [childrenOf(suite, "testcase"), childrenOf(suite, "testsuite")];
  for (const test of cases) countCase(test, run);
  for (const each of inner) countSuite(each, run);
  const { errors, failures } = suite.attributes;
  const claimsFailure = Number(errors) > 0 || Number(failures) > 0;
  if (
    childrenOf(suite, "error", "failure").length > 0 ||
    (claimsFailure && cases.length + inner.length === 0)
  )
    increase(run, "errors");
}

function countCase(test: XmlElement, run: Run): void {
  const [problem] = childrenOf(test, "failure", "error");
  const [skip] = childrenOf(test, "skipped");
  // node:test reports the failure of a test that is marked as still to do, and passes all the same.
  if (!problem || skip?.attributes.type === "todo") {
    increase(run, skip || test.attributes.status === "notrun" ? "skipped" : "passed");
    return;
  }
  increase(run, "failed");
  if (run.failures.length < MAX_FAILURES) addFailure(run, nameOf(test), placeOf(test, problem.text));
}

function childrenOf({ children }: XmlElement, ...names: string[]): XmlElement[] {
  return children.filter(
    (child): child is XmlElement => child instanceof XmlElement && names.includes(child.name),
  );
}

/** node:test calls every class "test", and jest-junit repeats the name. */
function nameOf({ attributes: { classname = "", name = "" } }: XmlElement): string {
  return classname === "test" || name.startsWith(classname) ? name : `${classname}.${name}`;
}

function placeOf({ attributes: { classname, file, line } }: XmlElement, trace: string): string | undefined {
  for (const text of trace.split("\n", MAX_TRACE_LINES)) {
    const frame = text.slice(0, MAX_LINE).trim();
    const java = /^at (?:\S*\/)?([\w.$]+)\.[^.(]+\((\w+\.\w+:\d+)\)$/.exec(frame);
    if (java && java[1] === classname) return java[2];
    const place =
      /^(\S+\.py:\d+): /.exec(frame)?.[1] ??
      /^(?:at|❯) (?:[^(]*\(|\S+ )?([^\s(]+:\d+):\d+\b/.exec(frame)?.[1];
    if (place && !/^node:|node_modules|site-packages/.test(place)) return place;
  }
  return file && line ? `${file}:${line}` : undefined;
}
