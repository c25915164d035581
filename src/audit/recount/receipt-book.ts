import { mayBeNarrowed, takesIn } from "../../checks/cover";
import { compare, hasFailed, ranToItsEnd, testsLost } from "../../proof/comparison";
import { plural } from "../../text/counts";
import type { CheckRun } from "../../transcript/facts";
import type { Receipt, Verdict, Weakening } from "../../transcript/proof";
import { type CheckBook, type CheckPage, scanAge, verdictOf } from "./check-book";
import { type Book, these, whole } from "./expected";
import type { Ledger } from "./ledger";
import type { WorkBook } from "./work-book";

/** The parts of a receipt that are recounted. */
type Figures = Pick<Receipt, "verdict" | "fileCount"> & Pick<Receipt["tests"], "broken" | "alreadyFailing">;

export interface ReceiptBook extends Book {
  figures(): Figures;
}

export function wordFigures({ verdict, fileCount, broken, alreadyFailing }: Figures): string {
  return `${verdict}; ${plural(fileCount, "file")}; broken ${JSON.stringify(broken.toSorted())}; already failing ${JSON.stringify(alreadyFailing.toSorted())}`;
}

export function createReceiptBook(ledger: Ledger, checks: CheckBook, work: WorkBook): ReceiptBook {
  const { observed } = ledger;
  const runOnPresent = ({ decided, isBehind, isBlind, rewind }: CheckPage): CheckRun | undefined =>
    isBehind || isBlind || rewind ? undefined : decided.at(-1);
  const holds = (page: CheckPage): boolean =>
    !!runOnPresent(page) && !!scanAge(ledger, page) && verdictOf(page) !== "unknown";

  /** For each of the project's checks, the page that speaks for it. */
  function required(): { command: string; page?: CheckPage }[] {
    return (observed.project?.checks ?? []).flatMap(({ name, parts }) =>
      (parts[0] ? parts : [undefined]).map((part) => {
        const own = checks.all().filter(({ decided, latest }) => {
          const run = decided.at(-1) ?? latest;
          return (part ? takesIn(run, part) : !!name && run.name === name) && !mayBeNarrowed(run);
        });
        return { command: part?.command ?? name ?? "", page: own.filter(holds).at(-1) ?? own.at(-1) };
      }),
    );
  }

  function weakened(): Pick<Weakening, "path" | "what">[] {
    if (work.changedPaths().length === 0) return [];
    if (observed.tests?.weakened[0]) return observed.tests.weakened.map(({ path, what }) => ({ path, what }));
    return required().flatMap(({ command, page }) => {
      const run = page && !page.isBehind && !page.isBlind && page.decided.at(-1);
      const lost = run && testsLost(run, work.runsBefore());
      return lost ? { path: command, what: lost } : [];
    });
  }

  function figures(): Figures {
    const fileCount = work.changedPaths().length;
    const ran = checks.shown().filter(({ latest }) => latest.startedAt >= work.began);
    const pages = required().map(({ page }) => page);
    const failed = [...new Set([...ran, ...(fileCount > 0 ? pages : [])])].flatMap((page) => {
      const run = page && verdictOf(page) === "failed" && runOnPresent(page);
      return run && hasFailed(run) ? compare(run, work.runsBefore(), observed.tests?.added) : [];
    });
    const isSettled = (page: CheckPage | undefined): boolean => {
      const run = page && holds(page) && verdictOf(page) !== "flaky" && runOnPresent(page);
      return !!run && ranToItsEnd(run);
    };
    const fitting: [Verdict, boolean][] = [
      [
        "failing",
        failed.some(
          ({ broken, added, unknown, unnamed }) =>
            !!(broken[0] ?? added[0] ?? unknown[0]) || unnamed === "new" || unnamed === "unknown",
        ),
      ],
      [
        "nothing_to_check",
        fileCount === 0 &&
          !work.isBlind &&
          ran.every(({ latest }) => !/failed|timed_out/.test(latest.result)),
      ],
      [
        "unverified",
        pages.length === 0 || !pages.every(isSettled) || failed.some((each) => each.unnamed === "unmatched"),
      ],
      ["review", weakened().length > 0],
      ["no_worse", failed.length > 0 || pages.some((page) => page && verdictOf(page) === "failed")],
    ];
    const namesOf = (kind: "broken" | "already"): string[] => [
      ...new Set(failed.flatMap((each) => each[kind])),
    ];
    const [verdict = "verified"] = fitting.find(([, fits]) => fits) ?? [];
    return { verdict, fileCount, broken: namesOf("broken"), alreadyFailing: namesOf("already") };
  }

  return {
    figures,
    lines: {
      weakened() {
        const items = whole(weakened());
        return [[items && { items }, these(observed.tests?.seq)]];
      },
    },
  };
}
