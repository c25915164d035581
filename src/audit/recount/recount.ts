import { type LineName, LINES, linesOn, type Value } from "../../block/lines";
import { type Line, QUOTED, withoutAdvice } from "../../block/parse";
import { render } from "../../block/render";
import type { ChatEvent } from "../../transcript/events";
import type { Receipt } from "../../transcript/proof";
import { createCallBook, createLoopBook, createPaceBook } from "./call-books";
import { createCheckBook } from "./check-book";
import { agrees, says, termsOf } from "./compare";
import { createCounterBook } from "./counter-book";
import { type Book, type Expected, soFar, type Sources, these } from "./expected";
import { emptyLedger, type Exchange, post } from "./ledger";
import { createObservedBook } from "./observed-book";
import { createPlanBook } from "./plan-book";
import { createReceiptBook, wordFigures } from "./receipt-book";
import { createViewBook } from "./view-book";
import { createWorkBook } from "./work-book";

export interface Finding {
  /** The name under which accuracy is reported. */
  field: string;
  /** `observed`: no message can show it, so it is compared with the logged observation. */
  basis: "recounted" | "observed" | "not understood" | "checked when sent";
  key: string;
  /** Its place among the block's lines. Missing for a line that the block lacks, and for an ordinal. */
  line?: number;
  claimed: string;
  /** The recounted values in words. Empty if there should be no such line. */
  recounted: string;
  agrees: boolean;
  sources: Sources;
}

export interface Recounted {
  value: Value;
  sources: Sources;
}

export interface Recount {
  /** Returns what it finds of the numbers in a result's first line, or of a receipt. */
  fold(event: ChatEvent): Finding[];
  /** The values that the next block should have. */
  expect(gaugesOff: readonly string[], claims?: Value[]): Recounted[];
  /** Checks a block's text and values against all events so far. Every line gets a finding, and so does a missing one. */
  check(lines: Line[], values: Value[], gaugesOff: readonly string[]): Finding[];
}

export function createRecount(): Recount {
  const ledger = emptyLedger();
  const work = createWorkBook(ledger);
  const [checks, counters] = [createCheckBook(ledger, work), createCounterBook(ledger)];
  const receipts = createReceiptBook(ledger, checks, work);
  /** These also take in what other agents did. */
  const shared: Book[] = [work, receipts, checks, counters, createCallBook(ledger)];
  const books: Book[] = [
    ...[...shared, createPlanBook(ledger, checks), createPaceBook()],
    ...[createLoopBook(counters), createObservedBook(ledger), createViewBook(ledger)],
  ];
  const recounts = Object.assign({}, ...books.map(({ lines }) => lines)) as Partial<
    Record<LineName, (claims: Value[]) => Expected<LineName>[]>
  >;
  const alike = new Map<string, number[]>();
  let lastOff: readonly string[] = [];

  /** The first line is no evidence, but the model reads its numbers too. */
  function checkOrdinals({ identity, call, seq }: Exchange, result: string): Finding[] {
    const firstLine = result.slice(0, result.indexOf("\n")).replace(QUOTED, "§");
    const seqs = alike.get(identity) ?? [];
    alike.set(identity, seqs);
    seqs.push(seq);
    const stated = /; call (\d+) with these arguments/.exec(firstLine)?.[1];
    const isDue = stated !== undefined || (seqs.length > 1 && !lastOff.includes("calls"));
    return [
      ...(isDue ? [ordinal(`result of ${call.name}`, Number(stated ?? 1), seqs.length, soFar(seqs))] : []),
      ...[...firstLine.matchAll(/; counter §(?: for §)? (\d+)/g)].map(([, number], index) =>
        ordinal(
          `counter on ${call.name}`,
          Number(number),
          counters.usesBy(call.id)[index]?.ordinal ?? 0,
          these(seq),
        ),
      ),
    ];
  }

  function checkReceipt(receipt: Receipt, seq: number): Finding {
    const [claimed, recounted] = [
      wordFigures({ ...receipt, ...receipt.tests }),
      wordFigures(receipts.figures()),
    ];
    return {
      field: "receipt",
      basis: "recounted",
      key: "receipt",
      claimed,
      recounted,
      agrees: claimed === recounted,
      sources: these(seq),
    };
  }

  function expect(gaugesOff: readonly string[], claims: Value[] = []): Recounted[] {
    return linesOn(gaugesOff).flatMap((line) =>
      (recounts[line]?.(claims.filter((claim) => claim.line === line)) ?? []).flatMap(([value, sources]) =>
        value ? { value: { line, ...value } as Value, sources } : [],
      ),
    );
  }

  return {
    expect,

    fold(event) {
      if (event.type === "request") lastOff = event.off;
      const posting = post(ledger, event);
      for (const book of books) book.fold?.(posting);
      if (posting.inner) for (const book of shared) book.fold?.(posting.inner);
      if ((event.type === "task_end" || event.type === "receipt") && event.receipt)
        return [checkReceipt(event.receipt, event.seq)];
      return posting.exchange && event.type === "tool_result"
        ? checkOrdinals(posting.exchange, event.text)
        : [];
    },

    check(lines, values, gaugesOff) {
      const [unmet, unsaid] = [expect(gaugesOff, values), [...values]];
      const claims = lines.map(({ key }) => take(unsaid, ({ line }) => line === kindOf(key)));
      // Those that agree go first, so that a wrong line cannot take the recount of a right one.
      const agreed = claims.map((claim) => claim && take(unmet, ({ value }) => agrees(claim, value)));
      const counterparts = lines.map(
        ({ key }, at) => agreed[at] ?? take(unmet, ({ value }) => value.line === kindOf(key)),
      );
      // Lines that the block owns up to leaving out are no fault, if their number is right.
      const note = claims.findIndex((claim) => claim?.line === "left_out");
      if (note !== -1)
        counterparts[note] = { value: { line: "left_out", count: unmet.splice(0).length }, sources: these() };
      return [
        ...lines.map((line, at) => Object.assign(compare(line, claims[at], counterparts[at]), { line: at })),
        ...unmet.map((missing) => compare({ key: render(missing.value).key, text: "" }, undefined, missing)),
      ];
    },
  };
}

/** The keys are documented, so they outlast a change of wording. */
function kindOf(key: string): string {
  return key.startsWith('check "') ? "check" : /^counter "| by /.test(key) ? "counter" : key;
}

function take<Item>(items: Item[], isIt: (item: Item) => boolean): Item | undefined {
  const index = items.findIndex(isIt);
  return index === -1 ? undefined : items.splice(index, 1)[0];
}

function compare(line: Line, claim: Value | undefined, counterpart: Recounted | undefined): Finding {
  const name = (claim ?? counterpart?.value)?.line;
  if (!name || !Object.hasOwn(LINES, name)) return notUnderstood(line.key, line.text);
  const { field = name, observed } = LINES[name];
  const { value, sources = these() } = counterpart ?? {};
  const isRight = !!claim && !!value && agrees(claim, value) && says(line, claim);
  const basis = observed ? "observed" : "recounted";
  return {
    field,
    basis,
    key: line.key,
    claimed: line.text,
    recounted: inWords(line, value, isRight),
    agrees: isRight,
    sources,
  };
}

function inWords(line: Line, value: Value | undefined, isRight: boolean): string {
  const claimed = withoutAdvice(line.text);
  if (isRight) return claimed;
  const worded = value ? withoutAdvice(render(value).text) : "";
  // The fault may lie in the renderer, which would then word the right values in the same wrong way.
  return value && worded === claimed ? termsOf(value).join(" · ") : worded;
}

export function notUnderstood(key: string, claimed: string): Finding {
  return {
    field: "other",
    basis: "not understood",
    key,
    claimed,
    recounted: "",
    agrees: false,
    sources: these(),
  };
}

function ordinal(key: string, stated: number, counted: number, sources: Sources): Finding {
  const [claimed, recounted] = [`call ${stated}`, `call ${counted}`];
  return {
    field: "ordinals",
    basis: "recounted",
    key,
    claimed,
    recounted,
    agrees: stated === counted,
    sources,
  };
}
