import { setTimeout as sleep } from "node:timers/promises";
import { FILE_CLOCK_LAG_MS } from "../../src/record/entries";
import { call } from "./model-server";

/** Its one check passes while the file `ok`, or the one that it is given, says "yes". */
export const PROJECT = {
  ".tally/status.yaml": "checks:\n  - name: suite\n    match: '^sh test\\.sh'\n",
  "test.sh": 'grep -q yes "${1:-ok}" || { echo broken; exit 1; }\n',
  ok: "yes",
  "src/a.txt": "one",
};
export const SUITE = "sh test.sh";
export const SUITE_KEY = 'check "suite" ("sh test.sh")';

export const headerOf = (result) => result.split("\n")[0].replace(/; \d+(\.\d)?s(?=[;\]])/, "");

/** A reply that arrives after the user has done something. File times cannot order what is closer than their lag. */
export const meanwhile =
  (action, step = call("find_files", { pattern: "ok" })) =>
  async () => {
    await action();
    await sleep(2 * FILE_CLOCK_LAG_MS);
    return step;
  };
