import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ARMS } from "../eval/arms";
import { drawChart } from "../eval/chart";
import { parseOptions, USAGE } from "../eval/options";
import { randomFor } from "../eval/random";
import { formatReport, headlineTable } from "../eval/report";
import { openResults, type Result } from "../eval/results";
import { schedule } from "../eval/schedule";
import { summarise } from "../eval/summary";
import { runTrial } from "../eval/trial";
import { plural } from "../src/text/counts";
import { formatDuration } from "../src/text/time";
import { makeScratchFolder, removeFolder } from "./system/paths";

const nameOf = ({ family, seed, arm }: Pick<Result, "family" | "seed" | "arm">): string =>
  `${family} ${seed} ${arm}`;

export async function main(args: string[]): Promise<number> {
  if (args.includes("--help") || args.includes("-h")) {
    console.log(USAGE);
    return 0;
  }
  const { settings, setup, selection, timeBudgetMs, out } = parseOptions(args);
  const results = openResults(join(out, "results.jsonl"), setup);
  const finished = new Set(results.all.map(nameOf));
  const planned = schedule(selection);
  const waiting = planned.filter((trial) => !finished.has(nameOf(trial)));
  const writeReport = (): void => {
    const summaries = summarise(results.all);
    writeFileSync(join(out, "report.md"), formatReport(setup, summaries));
    writeFileSync(join(out, "chart.svg"), drawChart(setup.model, summaries));
  };
  console.log(
    `${plural(waiting.length, "trial")} to run on ${setup.model}, for up to ${formatDuration(timeBudgetMs)}.`,
  );

  const folder = makeScratchFolder("eval");
  const startedAt = Date.now();
  let done = planned.length - waiting.length;
  try {
    for (const trial of waiting) {
      if (Date.now() - startedAt >= timeBudgetMs) break;
      const { family, seed, arm, task } = trial;
      const outcome = await runTrial({
        task,
        arm: ARMS[arm],
        random: randomFor(family, seed, arm),
        settings,
        tools: setup.tools,
        folder,
      });
      results.add({
        family,
        seed,
        arm,
        chat: task.chat,
        kind: task.kind,
        calledFor: task.calledFor,
        ...outcome,
      });
      writeReport();
      const elapsed = formatDuration(Date.now() - startedAt);
      console.log(
        `[${++done}/${planned.length}, ${elapsed}] ${nameOf(trial)}: ${outcome.right ? "right" : "wrong"}`,
      );
    }
  } finally {
    removeFolder(folder);
  }
  writeReport();
  console.log(`\n${headlineTable(summarise(results.all))}\n\nThe report and the chart are in ${out}`);
  if (done < planned.length)
    console.log(
      `The time is up with ${plural(planned.length - done, "trial")} left. Run the same command to go on.`,
    );
  return 0;
}
