import Mocha from "mocha";
import { writeCounts } from "./counts";

/** Mocha's spec reporter, which also writes its totals to the file in the `counts` option. */
class CountingReporter extends Mocha.reporters.Spec {
  constructor(runner: Mocha.Runner, options: Mocha.MochaOptions) {
    super(runner, options);
    const { counts } = options.reporterOptions as { counts: string };
    runner.once("end", () => writeCounts(counts, runner));
  }
}

// Mocha takes the module itself for the reporter.
export = CountingReporter;
