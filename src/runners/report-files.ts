import { type Dirent, opendirSync, realpathSync, statSync } from "node:fs";
import { join, resolve } from "node:path";

const MAX_ENTRIES = 10_000;
/** As deep as `test-results/<task>/<variant>/a.xml`. */
const MAX_DEPTH = 3;
const USUAL_PLACES = ["junit.xml", "test-results", "reports"];
const BUILD_PLACES = ["target/surefire-reports", "target/failsafe-reports", "build/test-results"];
const REPORT_OPTION = /^--(?:[\w-]*junit[\w-]*|outputFile(?:\.\w+)?|test-reporter-destination)$/;

export interface ReportFiles {
  files: string[];
  /** False if there were more entries than are looked at. */
  isWhole: boolean;
}

/**
 * The files written since then that may be reports. It is synchronous, since nearly every place is missing,
 * and a trip through the thread pool costs more than finding that out.
 */
export function findReportFiles(cwd: string, words: string[], since: number): ReportFiles {
  const files = new Set<string>();
  let entriesLeft = MAX_ENTRIES;

  function entriesOf(path: string): Dirent[] {
    const entries = [];
    const folder = opendirSync(path);
    try {
      for (let entry; (entry = folder.readSync()) && --entriesLeft >= 0;) {
        if (!entry.name.startsWith(".") && entry.name !== "node_modules") entries.push(entry);
      }
    } finally {
      folder.closeSync();
    }
    return entries.sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  function visit(path: string, depth: number): void {
    ignoringErrors(() => {
      const stats = statSync(path, { throwIfNoEntry: false });
      if (stats?.isFile() && stats.mtimeMs >= since) files.add(realpathSync.native(path));
      if (!stats?.isDirectory() || depth === 0) return;
      for (const entry of entriesOf(path)) {
        if (entry.isDirectory() || entry.name.endsWith(".xml")) visit(join(path, entry.name), depth - 1);
      }
    });
  }

  for (const name of namedIn(words)) visit(resolve(cwd, name), 1);
  for (const place of [...USUAL_PLACES, ...BUILD_PLACES]) visit(join(cwd, place), MAX_DEPTH);
  ignoringErrors(() => {
    for (const module of entriesOf(cwd).filter((entry) => entry.isDirectory())) {
      for (const place of BUILD_PLACES) visit(join(cwd, module.name, place), MAX_DEPTH);
    }
  });
  return { files: [...files], isWhole: entriesLeft >= 0 };
}

function namedIn(words: string[]): string[] {
  return words.flatMap((word, index) => {
    const option = word.includes("=") ? word.slice(0, word.indexOf("=")) : words[index - 1];
    const value = word.slice(word.lastIndexOf("=") + 1);
    return value && (value.endsWith(".xml") || REPORT_OPTION.test(option ?? "")) ? value : [];
  });
}

/** A place that cannot be looked at holds no report. */
function ignoringErrors(look: () => void): void {
  try {
    look();
  } catch {
    return;
  }
}
