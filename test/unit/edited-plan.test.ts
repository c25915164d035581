import assert from "node:assert/strict";
import { chatAsMarkdown } from "../../src/editor/history/markdown";
import { MAX_PHASES, MAX_TITLE, MAX_VERIFY } from "../../src/transcript/access";
import { faultOfPlan, tidyPlan } from "../../src/planning/edited-plan";
import { startAgent } from "../support/agent";
import { call } from "../support/model-server";
import { cleanUp } from "../support/scratch";

describe("a plan that the user edits", () => {
  afterEach(cleanUp);
  const many = (count) => Array.from({ length: count }, (_, index) => ({ title: `Step ${index}` }));

  for (const [what, goal, phases, fault] of [
    ["a blank goal", " ", many(1), /a goal/],
    ["a long goal", "g".repeat(MAX_TITLE + 1), many(1), /goal has over/],
    ["no phase", "Goal", [], /1 to/],
    ["too many phases", "Goal", many(MAX_PHASES + 1), /1 to/],
    ["a blank title", "Goal", [{ title: "A" }, { title: "\n" }], /phase 2 a title/],
    ["a long title", "Goal", [{ title: "t".repeat(MAX_TITLE + 1) }], /title of phase 1/],
    ["a title twice", "Goal", [{ title: "A b" }, { title: " A  b" }], /1 and 2/],
    ["a long command", "Goal", [{ title: "A", verify: "v".repeat(MAX_VERIFY + 1) }], /command of phase 1/],
  ])
    it(`cannot be approved with ${what}`, () =>
      assert.match(faultOfPlan(tidyPlan({ goal, phases })).message, fault));

  it("is taken by the agent at its limits, and exported as approved, as an answer is", async () => {
    const last = { title: "t".repeat(MAX_TITLE), verify: "v".repeat(MAX_VERIFY) };
    const plan = tidyPlan({ goal: " My goal ", phases: [...many(MAX_PHASES - 1), last] });
    assert.equal(faultOfPlan(plan), undefined);
    const agent = await startAgent({
      host: { approve: async () => ({ allowed: true, answer: "Yen", plan }) },
    });
    const steps = [
      call("ask_user", { question: "Which currency?" }),
      call("plan", { goal: "Its goal", phases: many(1) }),
    ];
    await agent.task([...steps, "Later."], { prompt: "/plan Add prices." });
    assert.equal(agent.chat.state.facts.plan.current().phases.length, MAX_PHASES);
    assert.match(
      chatAsMarkdown(agent.chat.events),
      /_Sent in plan mode_[^]*Which currency\?\n\n## You\n\nYen[^]*\(approved\)[^]*Goal: My goal\n1\. Step 0/,
    );
  });
});
