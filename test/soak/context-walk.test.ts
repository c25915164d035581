import assert from "node:assert/strict";
import fc from "fast-check";
import { InputError } from "../../src/agent/input-error";
import { catchUp } from "../../src/agent/state";
import { assertSound } from "../support/agent";
import { PICTURE, readPage, readPages, RULE, startSmall } from "../support/long-chats";
import { call, calls, todos } from "../support/model-server";
import { propertyRuns } from "../support/property-runs";
import { cleanUp } from "../support/scratch";

const FILE_RULE = "Indent with tabs.";
const FILES = {
  "AGENTS.md": FILE_RULE,
  "中文.txt": "在没有得到我的批准之前，不要发布任何内容。\n".repeat(400),
  "dot.png": PICTURE,
  ".skills/money/SKILL.md": `---\nname: money\ndescription: Use for prices.\n---\n${"Mind the cents. ".repeat(60)}`,
};

const page = fc.nat(39);
const step = fc.oneof(
  {
    weight: 4,
    arbitrary: page.map((n) => ({ text: "A thought. ".repeat(3 * n + 1), calls: [readPage(n)] })),
  },
  fc.integer({ min: 2, max: 10 }).map((count) => calls(...readPages(count))),
  page.map((n) => call("recall", n % 2 ? { turn: n } : { query: `marker${n}x` })),
  fc.constantFrom(
    call("read_file", { path: "中文.txt" }),
    call("read_file", { path: "dot.png" }),
    call("read_file", { path: "missing.txt" }),
    call("use_skill", { name: "money" }),
    call("remember", { text: "Prices are in cents.", scope: "chat" }),
    todos(["Round each line", "completed"]),
    { text: "Cut", stop: "max_tokens" },
    { text: "So far", stop: "pause_turn" },
    { text: "" },
  ),
);
const prompt = fc.oneof(
  page.map((n) => `Look at marker${n}x.`),
  page.map((n) => `Part ${n % 3} of the ledger. ${"Words. ".repeat(8 * n)}`),
  fc.constantFrom("/money", "请继续。".repeat(60)),
);

/** Each is something that a user, a server or a crash can do to a chat. */
const ACTIONS = {
  task: (agent, { steps, prompt }) => play(agent, steps, () => agent.chat.send(prompt)),
  resume: (agent, { steps }) => play(agent, steps, () => agent.chat.resume()),
  compact: (agent, { n }) => agent.chat.compact(n % 2 ? "the markers" : ""),
  reopen: (agent) => agent.reopen(),
  stop: (agent, { steps, prompt }) =>
    play(agent, [...steps, () => (agent.chat.stop(), "Too late.")], () => agent.chat.send(prompt)),
  rewind(agent, { n }) {
    catchUp(agent.chat.state);
    const [, ...later] = agent.chat.state.conversation.records().messages;
    const to = later[n % later.length]?.event.seq;
    return to && agent.chat.amend(async ({ log }) => log.append({ type: "rewind", to, files: [] }));
  },
  pin(agent, { n }) {
    catchUp(agent.chat.state);
    const short = agent.chat.state.conversation
      .records()
      .messages.filter(({ event }) => event.text.length < 99);
    agent.chat.pin(short[n % short.length].event.seq, n % 3 > 0);
  },
  model: (agent, { n }) => (agent.settings.model = ["local", "claude-sonnet-5-6", "claude-haiku-4-5"][n % 3]),
  strategy: (agent, { n }) => (agent.settings.strategy = ["auto", "append", "replace", "off"][n % 4]),
  mode: (agent, { n }) => (agent.settings.contextMode = n % 2 ? "recent" : "retrieve"),
  summaries: (agent, { n }) =>
    (agent.server.onSideRequest = [
      "Long notes. ".repeat(900),
      { status: 500 },
      () => (agent.chat.stop(), "Too late."),
    ][n % 3]),
};

async function play({ server }, steps, start) {
  server.script.splice(0, Infinity, ...steps, "Done.", "Done.");
  const { reason, message } = await start();
  assert.ok(["done", "stopped", "empty_reply", "max_tokens"].includes(reason), message);
}

const action = fc.record({
  name: fc.constantFrom("task", "task", "task", "task", ...Object.keys(ACTIONS)),
  steps: fc.array(step, { maxLength: 8 }),
  prompt,
  n: page,
});

describe("a random walk through a long chat", function () {
  this.timeout(600_000);
  afterEach(cleanUp);

  for (const window of [8192, 16_384, 40_000]) {
    it(`is never refused, keeps its rules and audits clean in a window of ${window}`, () =>
      fc.assert(
        fc.asyncProperty(fc.array(action, { minLength: 25, maxLength: 25 }), async (actions) => {
          const agent = await startSmall({ window, files: FILES });
          await agent.task(["Noted."], { prompt: RULE });
          for (const { name, ...input } of actions) {
            try {
              await ACTIONS[name](agent, input);
            } catch (error) {
              if (!(error instanceof InputError && /no task|nothing|stopped/.test(error.message)))
                throw error;
            }
          }
          assert.deepEqual([agent.server.rejections, agent.server.overflows], [[], 0]);
          for (const { raw } of agent.turns())
            for (const rule of [RULE, FILE_RULE]) assert.ok(raw.includes(rule), `A request lacks "${rule}"`);
          assertSound(agent.file, agent.server);
          await cleanUp();
        }),
        { ...propertyRuns(2), endOnFailure: true },
      ));
  }
});
