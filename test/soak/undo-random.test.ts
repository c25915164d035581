import assert from "node:assert/strict";
import fc from "fast-check";
import iconv from "iconv-lite";
import { activeBranch } from "../../src/transcript/branch";
import { keepChanges } from "../../src/undo/changes";
import { edit, write } from "../support/model-server";
import { propertyRuns } from "../support/property-runs";
import { cleanUp } from "../support/scratch";
import { startUndoAgent } from "../support/undo";

// A file is three slots with fixed lines between. Every value is written once, and remembers who wrote it and
// what it replaced, so the bytes of a file alone say what a restore must make of it.
const FORMATS = {
  "crlf.txt": { encoding: "windows-1252", end: "\r\n", mark: "" },
  "wide.txt": { encoding: "utf-16le", end: "\n", mark: "\uFEFF" },
  "sub/new.txt": { encoding: "utf-8", end: "\n", mark: "" },
};
const NAMES = Object.keys(FORMATS);
const NEW = NAMES[2];

const name = fc.constantFrom(...NAMES);
const slot = fc.nat(2);
const choice = { which: fc.nat(5), force: fc.boolean(), regret: fc.boolean() };
const step = (weight, kind, fields) => ({
  weight,
  arbitrary: fc.record({ kind: fc.constant(kind), ...fields }),
});
const steps = fc.array(
  fc.oneof(
    step(4, "task", { edits: fc.array(fc.tuple(name, slot), { minLength: 1, maxLength: 3 }) }),
    step(4, "type", { name, slot }),
    step(1, "keep", { name }),
    step(2, "revert", { name, ...choice }),
    step(2, "rewind", choice),
    step(3, "undo", choice),
  ),
  { minLength: 12, maxLength: 24 },
);

function encode(name, slots) {
  const { encoding, end, mark } = FORMATS[name];
  return (
    slots &&
    iconv.encode(mark + slots.map(({ text }, index) => `café ${index}${end}${text}`).join(end), encoding)
  );
}

const ancestry = (value) => (value ? [value, ...ancestry(value.replaced)] : []);

async function play(steps, tried) {
  const agent = await startUndoAgent();
  const values = new Map();
  function newValue(by, replaced) {
    const value = { text: `(${by} ${values.size})`, by, replaced, at: agent.chat.events.length };
    values.set(value.text, value);
    return value;
  }
  function slotsOf(name) {
    const bytes = agent.bytes(name);
    const slots =
      bytes &&
      iconv
        .decode(bytes, FORMATS[name].encoding)
        .match(/\(.*?\)/g)
        .map((text) => values.get(text));
    assert.deepEqual([slots?.length ?? 3, bytes], [3, encode(name, slots)]);
    return slots;
  }
  const everything = () => Object.fromEntries(NAMES.map((name) => [name, slotsOf(name)]));
  const writtenAfter = (seq, by) => (value) => value.by === by && value.at >= seq;

  async function task({ edits }) {
    const files = everything();
    const calls = edits.map(([name, slot]) => {
      if (!files[name]) {
        files[name] = [0, 1, 2].map(() => newValue("agent"));
        return write(name, encode(name, files[name]).toString());
      }
      const old = files[name][slot];
      files[name][slot] = newValue("agent", old);
      return edit(name, old.text, files[name][slot].text);
    });
    agent.server.script.push({ calls }, "Done.");
    await agent.chat.send("Edit.");
    assert.deepEqual(everything(), files);
  }

  async function restore(request, { force, regret }, check) {
    const before = everything();
    const event = await agent.perform(request, { force });
    if (force) assert.deepEqual(event.left, []);
    for (const name of NAMES) {
      const isLeft = event.left.some(({ path }) => path === name);
      if (isLeft) assert.deepEqual(slotsOf(name), before[name]);
      check(name, before[name] ?? [], slotsOf(name) ?? [], isLeft);
    }
    if (!regret) return;
    // Undoing an undo asks again about what was overwritten the first time.
    const isRedo = event.kind !== undefined || event.undoes !== undefined;
    assert.deepEqual((await agent.undo(event, { force: isRedo })).left, []);
    assert.deepEqual(everything(), before);
  }

  const takingBack = (goes, force) => (name, before, after, isLeft) => {
    const expected = before.flatMap((value) => ancestry(value).find((each) => !goes(each, name)) ?? []);
    const conflicts =
      expected.some((value) => ancestry(value).some((each) => goes(each, name))) || expected.length % 3 > 0;
    assert.equal(isLeft, conflicts && !force);
    if (!conflicts) assert.deepEqual(after, expected);
    else if (force) assert.ok(!after.flatMap(ancestry).some((value) => goes(value, name)));
    if (conflicts) tried.add(force ? "overwrite" : "conflict");
    else if (after.some(({ by }) => by === "user") && before.some((value) => goes(value, name)))
      tried.add("merge");
  };

  const pick = (isWanted, which) => {
    const events = activeBranch(agent.chat.events).filter(isWanted).reverse();
    return events[which % events.length];
  };
  const actions = {
    task,
    type({ name, slot }) {
      const slots = slotsOf(name);
      if (slots) agent.write({ [name]: encode(name, slots.with(slot, newValue("user", slots[slot]))) });
    },
    keep({ name }) {
      for (const value of slotsOf(name)?.flatMap(ancestry) ?? []) value.kept = true;
      return keepChanges(agent.chat, [agent.at(name)]);
    },
    revert(how) {
      const goes = ({ by, kept }, name) => name === how.name && by === "agent" && !kept;
      return restore({ kind: "revert", files: [agent.at(how.name)] }, how, takingBack(goes, how.force));
    },
    rewind(how) {
      const to = pick(({ type }) => type === "user", how.which)?.seq;
      // The first message of a chat comes after the line that gives its format.
      return (
        to &&
        restore({ kind: "rewind", to }, how, takingBack(writtenAfter(to === 1 ? 0 : to, "agent"), how.force))
      );
    },
    undo(how) {
      const { type, seq } = pick(({ writes }) => writes, how.which) ?? {};
      if (!type) return undefined;
      tried.add(`undo ${type}`);
      const request = type === "rewind" ? { kind: "rewind", to: seq } : { kind: "undo_revert", review: seq };
      return restore(request, how, (_, before, after, isLeft) => {
        if (!how.force)
          for (const value of before.filter(({ by }) => by === "user"))
            assert.ok(after.flatMap(ancestry).includes(value));
        if (type === "rewind" && !isLeft) assert.ok(!after.some(writtenAfter(seq, "agent")));
      });
    },
  };

  for (const name of NAMES.filter((name) => name !== NEW))
    agent.write({
      [name]: encode(
        name,
        [0, 1, 2].map(() => newValue("nobody")),
      ),
    });
  for (const each of steps) await actions[each.kind](each);
  await agent.reopen();
  await agent.task(["The audit is clean."]);
}

describe("random edits, reverts, rewinds and undos", () => {
  it("take back the agent's lines, lose none of the user's unasked, and can each be undone", async function () {
    this.timeout(Number(process.env.TALLY_FUZZ) ? 0 : 180_000);
    const tried = new Set();
    await fc.assert(fc.asyncProperty(steps, (each) => play(each, tried)).afterEach(cleanUp), propertyRuns(8));
    assert.deepEqual([...tried].sort(), ["conflict", "merge", "overwrite", "undo review", "undo rewind"]);
  });
});
