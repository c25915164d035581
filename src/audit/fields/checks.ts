import { plural } from "../../text/plural";
import type { Block } from "../block";
import { type CheckBook, type CheckPage, MOST_FILES_COUNTED, scanAge, verdictOf } from "../check-book";
import { type Expected, type Field, joined, these } from "../field";
import type { Ledger } from "../ledger";

const SOURCES_SHOWN = 50;

export function checksField(ledger: Ledger, book: CheckBook): Field {
  function describe(page: CheckPage): string {
    const { latest, decided, passes, since } = page;
    const obscured =
      latest.result === "hidden" &&
      `${latest.exit === 0 ? "the command line hid its exit code" : "a command line that includes it failed"} at turn ${latest.turn}`;
    const newest = decided.at(-1);
    if (!newest) return `unknown, ${obscured}`;
    const age = scanAge(ledger, page);
    const when = `at turn ${newest.turn}`;
    const result = {
      passed: `passed ${when}`,
      stale: `stale, passed ${when}`,
      unknown: `unknown, passed ${when}`,
      failed: newest.result === "timed_out" ? `timed out ${when}` : `failed (exit ${newest.exit}) ${when}`,
      flaky: `${age === undefined ? "mixed" : "flaky"} (${passes} passed, ${decided.length - passes} failed), last run ${when}`,
    }[verdictOf(page)];
    const floor = since.size === MOST_FILES_COUNTED || since.has("") ? "at least " : "";
    const unchanged = age === undefined ? "file changes since are unknown" : `nothing changed since${age}`;
    return joined(
      result,
      since.size > 0
        ? `${floor}${plural(since.size, "file")} changed since`
        : page.rewind
          ? "the chat was rewound since"
          : unchanged,
      obscured,
    );
  }

  function expectCheck(page: CheckPage, block: Block): Expected {
    const { name, command, cwd, seq } = page.latest;
    const title = name === undefined ? block.name(command) : `${block.name(name)} (${block.name(command)})`;
    const behind = [...page.decided.slice(-SOURCES_SHOWN), ...page.since.values()].map((each) => each.seq);
    return {
      gauge: "checks",
      field: "checks",
      basis: "recounted",
      key: cwd === "." ? `check ${title}` : `check ${title} in ${block.name(cwd)}`,
      text: describe(page),
      sources: these(seq, page.rewind?.seq, ...behind),
    };
  }

  return {
    expect(block) {
      const [newest, ...older] = [...book.pages.values()].reverse();
      if (!newest) return [];
      const passing = older.filter((page) => verdictOf(page) === "passed");
      const ordered = [newest, ...older.filter((page) => !passing.includes(page)), ...passing];
      const room = Math.max(1, block.lines.filter(({ key }) => key.startsWith('check "')).length);
      const rest = ordered.slice(room);
      const text =
        rest.length > 0
          ? `${rest.length}; ${rest.filter((page) => !passing.includes(page)).length} not passing`
          : "";
      const sources = these(...rest.map(({ latest }) => latest.seq));
      return [
        ...ordered.slice(0, room).map((page) => expectCheck(page, block)),
        { gauge: "checks", field: "checks", basis: "recounted", key: "other_checks", text, sources },
      ];
    },
  };
}
