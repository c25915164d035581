import assert from "node:assert/strict";
import fc from "fast-check";
import { InputError } from "../../src/agent/input-error";
import { sum } from "../../src/text/counts";
import { PICTURE, readPages, startSmall } from "../support/long-chats";
import { call, calls, todos } from "../support/model-server";
import { breakpointCache, tokensIn, totalOf } from "../support/prompt-cache";
import { propertyRuns } from "../support/property-runs";
import { cleanUp } from "../support/scratch";

const skill = (name) => ({
  [`.skills/${name}/SKILL.md`]: `---\nname: ${name}\ndescription: Use for ${name}.\n---\nMind the cents.`,
});
const finds = (count, name) =>
  Array.from({ length: count }, (_, n) => call("find_files", { pattern: `${name}${n}` }));
/** The user presses Stop on seeing this. */
const STOP = "§";

/** Every chat has all of these replies, in an order of its own. */
const stepsFor = (agent) => [
  ...readPages(12).map((read) => ({ thinking: "On to the next page.", calls: [read] })),
  // Each makes more blocks than a breakpoint looks back over.
  calls(...finds(11, "a")),
  calls(...finds(21, "b")),
  calls(call("use_skill", { name: "money" }), call("read_file", { path: "dot.png" })),
  todos(["Round each line", "completed"]),
  () => {
    agent.chat.steers.add({ message: { text: "Mind the tax too." }, onSettled() {} });
    return calls(...finds(1, "c"));
  },
  () => (agent.write(skill("tax")), agent.chat.editTodo({ action: "add", title: "Mine" }), "Noted."),
  { status: 529 },
  { text: "Half a", breaks: "socket" },
  { status: 400 },
  () => (agent.chat.stop(), "Too late."),
  { text: `So far${STOP}`, stalls: true },
  { text: "Cut", stop: "max_tokens" },
  { text: "So far", stop: "pause_turn" },
  { text: "No.", stop: "refusal" },
  { text: "" },
  "Done.",
];
const STEPS = stepsFor().length;
const SPARE = Array(4).fill("Done.");

/** What the user does when a task has ended. */
const MOVES = [
  (agent) => agent.chat.send("Look at marker0x again."),
  (agent) => agent.chat.send("/money"),
  (agent) => (agent.chat.state.end.reason === "done" ? agent.chat.send("More.") : agent.chat.resume()),
  async (agent) => (await agent.reopen(), agent.chat.send("Go on.")),
  (agent) => agent.chat.compact("").catch((error) => assert.ok(error instanceof InputError, error)),
];

/** Returns each attempt at a turn that the server began to answer, with the last answered one of its epoch. */
async function play(order, moves, options) {
  const agent = await startSmall({
    files: { "AGENTS.md": "Indent with tabs.", "dot.png": PICTURE, ...skill("money") },
    host: { onDelta: ({ text }) => text.includes(STOP) && agent.chat.stop() },
    ...options,
  });
  const steps = stepsFor(agent);
  const attempts = [];
  const noting = (step) => (received) => {
    const { turn, epoch } = agent.events("request").at(-1);
    const reply = typeof step === "function" ? step() : step;
    if (!reply.status) attempts.push({ turn, epoch, received });
    return reply;
  };
  agent.server.script.push(...[...order.map((index) => steps[index]), ...SPARE].map(noting));
  await agent.chat.send("Read the pages.");
  for (let move = 0; agent.server.script.length > SPARE.length; move++)
    await moves[move % moves.length](agent);

  assert.deepEqual(agent.server.rejections, []);
  // Otherwise a needless epoch could hide a miss.
  assert.equal(agent.events("epoch").length, 1 + agent.views().length);
  const answered = agent.events("reply").flatMap(({ turn, discarded }) => (discarded ? [] : turn));
  const pairs = attempts.map(({ turn, epoch, received }) => ({
    turn,
    now: received,
    before: attempts.findLast(
      (each) => each.epoch === epoch && each.turn < turn && answered.includes(each.turn),
    )?.received,
    keepsBlock: agent.chat.events[epoch].strategy === "append",
  }));
  assert.ok(agent.views().length > 0 && pairs.filter(({ before }) => before).length > STEPS / 2);
  return pairs;
}

/** Of the message that holds the block, and of any reply just before it. */
function tokensAroundBlock({ messages }) {
  const cached = messages.slice(0, -1).findLastIndex(({ role }) => role === "user");
  const isAlone = messages.at(-1).content.length === 1;
  const blocks = messages.slice(isAlone ? -1 : cached + 1).flatMap(({ content }) => content);
  return sum(blocks, (block) => tokensIn(JSON.stringify({ ...block, signature: undefined })));
}

function inRandomChats(options, check) {
  const shuffled = (list) => fc.shuffledSubarray(list, { minLength: list.length });
  const holds = async (order, moves) => (await play(order, moves, options()).finally(cleanUp)).forEach(check);
  const property = fc.asyncProperty(shuffled([...Array(STEPS).keys()]), shuffled(MOVES), holds);
  return fc.assert(property, { ...propertyRuns(2), endOnFailure: true });
}

describe("within an epoch, every request", function () {
  this.timeout(propertyRuns(2).numRuns * 30_000);

  for (const [model, strategy] of [
    ["claude-sonnet-5-6", "off"],
    ["claude-sonnet-5-6", "replace"],
    ["claude-sonnet-5-6", "auto"],
    ["claude-opus-4-6", "append"],
    ["claude-opus-4-6", "auto"],
  ]) {
    it(`reads all that the last answered one cached, under ${strategy} on ${model}`, () =>
      inRandomChats(
        () => ({
          settings: { model, strategy },
          server: { cache: breakpointCache() },
        }),
        ({ turn, now, before, keepsBlock }) => {
          const uncached = now.block && !keepsBlock ? tokensAroundBlock(now.body) : 0;
          assert.equal(now.usage.input_tokens, uncached, `turn ${turn} left history uncached`);
          if (!before) return;
          const [read, cached] = [
            now.usage.cache_read_input_tokens,
            totalOf(before.usage) - before.usage.input_tokens,
          ];
          assert.ok(read >= cached, `turn ${turn} read ${read} of ${cached} cached tokens`);
        },
      ));
  }

  for (const strategy of ["off", "replace", "append"]) {
    it(`to an OpenAI-style server begins with the last answered one, under ${strategy}`, () =>
      inRandomChats(
        () => ({ provider: "openai", settings: { model: "gpt-5", strategy } }),
        ({ turn, now, before, keepsBlock }) => {
          if (!before) return;
          const kept = before.body.messages.length - (before.block && !keepsBlock ? 1 : 0);
          const prefixOf = ({ model, tools, messages }) =>
            JSON.stringify([model, tools, messages.slice(0, kept)]);
          assert.equal(prefixOf(now.body), prefixOf(before.body), `turn ${turn} changed its prefix`);
        },
      ));
  }
});
