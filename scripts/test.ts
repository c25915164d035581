import { join } from "node:path";
import { parseArgs } from "node:util";
import { buildExtension } from "./extension";
import { testEnvironment } from "./system/environment";
import { reasonOf, UsageError } from "./system/errors";
import { makeScratchFolder, removeFolder } from "./system/paths";
import { addCounts, NO_TESTS, type Counts } from "./testing/counts";
import { STEPS, type Step } from "./testing/steps";
import { UnavailableError } from "./testing/suite";

const USAGE = `Usage: npm test -- [--quick] [--grep PATTERN] [${STEPS.map((step) => step.name).join("|")}]...`;
const ONE_FAILURE: Counts = { ...NO_TESTS, failed: 1 };

interface Outcome {
  counts: Counts;
  note?: string;
}

export async function main(args: string[]): Promise<number> {
  const { steps, grep } = parseSelection(args);
  let build: Promise<void> | undefined;
  const buildOnce = (): Promise<void> => (build ??= buildExtension());

  let total = NO_TESTS;
  const summary: string[] = [];
  for (const step of steps) {
    console.log(`\n== ${step.name}`);
    const started = Date.now();
    const { counts, note } = await runStep(step, grep, buildOnce);
    if (note) console.log(note);
    total = addCounts(total, counts);
    const seconds = `${Math.round((Date.now() - started) / 1000)} s`;
    summary.push(`${step.name.padEnd(9)}${seconds.padStart(6)}  ${note?.split("\n")[0] ?? describe(counts)}`);
  }
  if (grep !== undefined && isEmpty(total)) {
    summary.push(`FAILED: no test matches --grep ${grep}`);
    total = ONE_FAILURE;
  }

  console.log(`\n${summary.join("\n")}\n`);
  console.log(`${total.passed} passed, ${total.failed} failed, ${total.skipped} skipped`);
  return total.failed > 0 ? 1 : 0;
}

function parseSelection(args: string[]): { steps: Step[]; grep?: string } {
  try {
    const options = { quick: { type: "boolean" }, grep: { type: "string" } } as const;
    const { values, positionals: names } = parseArgs({ args, options, allowPositionals: true });
    const unknown = names.find((name) => !STEPS.some((step) => step.name === name));
    if (unknown !== undefined) throw new Error(`There is no suite called "${unknown}".`);
    const { quick, grep } = values;
    const steps =
      quick || names.length > 0
        ? STEPS.filter((step) => names.includes(step.name) || (quick && step.quick))
        : STEPS.filter((step) => !step.onRequest && (grep === undefined || step.kind === "suite"));
    return { steps, grep };
  } catch (error) {
    throw new UsageError(`${reasonOf(error)}\n${USAGE}`);
  }
}

async function runStep(
  step: Step,
  grep: string | undefined,
  buildOnce: () => Promise<void>,
): Promise<Outcome> {
  const scratch = makeScratchFolder(step.name);
  try {
    if (step.needsBuild) await buildOnce();
    const counts = await step.run({ scratch, grep, env: testEnvironment(join(scratch, "home")) });
    if (step.kind === "check") return { counts, note: "ok" };
    if (isEmpty(counts) && grep === undefined) throw new Error(`test/${step.name} ran no tests.`);
    return { counts };
  } catch (error) {
    const reason = reasonOf(error);
    if (!(error instanceof UnavailableError)) return { counts: ONE_FAILURE, note: `FAILED: ${reason}` };
    if (process.env.CI === "true")
      return { counts: ONE_FAILURE, note: `FAILED (CI=true allows no skip): ${reason}` };
    return { counts: { ...NO_TESTS, skipped: 1 }, note: `SKIPPED: ${reason}` };
  } finally {
    removeFolder(scratch);
  }
}

function isEmpty({ passed, failed, skipped }: Counts): boolean {
  return passed + failed + skipped === 0;
}

// Worded unlike the last line, which is the one that other programs read.
function describe({ passed, failed, skipped }: Counts): string {
  const parts = [`${passed} passing`, failed && `${failed} failing`, skipped && `${skipped} pending`];
  return parts.filter(Boolean).join(", ");
}
