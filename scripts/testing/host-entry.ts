// Bundled into out/host/index.js, which the editor loads inside its extension host.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { format } from "node:util";
import Mocha from "mocha";
import mocharc from "../../.mocharc.json";
import { writeCounts } from "./counts";

export interface HostRequest {
  countsFile: string;
  logFile: string;
  grep?: string;
}

export async function run(): Promise<void> {
  const { countsFile, logFile, grep } = JSON.parse(process.env.TALLY_HOST_TESTS ?? "") as HostRequest;
  // The host's console goes to the workbench, unformatted.
  const log = (...parts: unknown[]): void => appendFileSync(logFile, format(...parts) + "\n");
  Mocha.reporters.Base.consoleLog = log;
  process.setSourceMapsEnabled(true);

  const mocha = new Mocha({ timeout: mocharc.timeout, color: false, forbidOnly: process.env.CI === "true" });
  if (grep !== undefined) mocha.grep(grep);
  mocha.addFile(join(__dirname, "tests.js"));
  try {
    await new Promise<void>((resolve) => {
      const runner = mocha.run(() => {
        writeCounts(countsFile, runner);
        resolve();
      });
    });
  } catch (error) {
    log(error);
    throw error;
  }
}
