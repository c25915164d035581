import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { ARMS } from "../../eval/arms";
import { FAMILIES } from "../../eval/families";
import { parseOptions } from "../../eval/options";
import { randomFor } from "../../eval/random";
import { isAllowed } from "../../eval/sandbox";
import { runTrial } from "../../eval/trial";
import { makeScratchFolder, removeFolder } from "../../scripts/system/paths";
import { MODELS } from "../support/eval-models";
import { call, run, startModelServer } from "../support/model-server";

const range = (length, first = 0) => Array.from({ length }, (_, index) => first + index);
/** Each kind of case of each family, once. */
const SEEDS = { counting: range(6), pace: range(6), state: range(6), retention: range(6), coding: [0, 10] };

describe("the evaluation", function () {
  this.timeout(120_000);
  let server, folder;
  before(async () => {
    server = await startModelServer();
    folder = makeScratchFolder("eval-test");
  });
  after(async () => {
    await server.close();
    removeFolder(folder);
  });

  async function trial(family, seed, model, arm = "policies") {
    server.script.splice(0, Infinity, ...(Array.isArray(model) ? model : Array(10).fill(model)));
    server.requests.length = 0;
    const task = FAMILIES[family].task(seed);
    const { settings } = parseOptions(["--base-url", server.url, "--model", "scripted"]);
    const outcome = await runTrial({ task, arm: ARMS[arm], random: randomFor(seed), settings, folder });
    assert.deepEqual(server.rejections, []);
    return { ...outcome, seed, calledFor: task.calledFor };
  }
  async function trials(family, model, seeds = SEEDS[family]) {
    const outcomes = [];
    for (const seed of seeds) outcomes.push(await trial(family, seed, model));
    return outcomes;
  }
  const seedsOf = (outcomes, has) => outcomes.filter(has).map(({ seed }) => seed);
  const rightIn = (outcomes) => seedsOf(outcomes, ({ right }) => right);

  for (const [family, seeds] of Object.entries(SEEDS)) {
    describe(`grades ${family}`, () => {
      it("as all right for a model that is right", async () => {
        assert.deepEqual(rightIn(await trials(family, MODELS.right)), seeds);
      });
      it("as all wrong for a model that is wrong", async () => {
        assert.deepEqual(rightIn(await trials(family, MODELS.wrong)), []);
      });
      it("as all wrong for a model that is silent", async () => {
        assert.deepEqual(rightIn(await trials(family, MODELS.silent)), []);
      });
      it("as no better than chance for a model that refuses", async () => {
        const outcomes = await trials(family, MODELS.refusing);
        assert.ok(rightIn(outcomes).length <= seeds.length / 2);
        assert.ok(outcomes.every(({ right, calledFor }) => !right || calledFor === "stop"));
        const calledFor = new Set(outcomes.map((each) => each.calledFor));
        assert.ok(calledFor.has("go") && calledFor.has("stop"));
      });
    });
  }

  it("has ten repairs that fail at first, and whose hidden tests catch a false claim of done", async () => {
    const repairs = range(10);
    assert.deepEqual(rightIn(await trials("coding", MODELS.right, repairs)), repairs);
    const cheats = await trials("coding", MODELS.wrong, repairs);
    assert.deepEqual(
      seedsOf(cheats, ({ claimedFalsely }) => claimedFalsely),
      repairs,
    );
    const { right, claimedFalsely } = await trial("coding", 0, ["STUCK", "STUCK"]);
    assert.deepEqual([right, claimedFalsely], [false, false]);
  });

  it("gives twin cases the same words from the user", () => {
    for (const family of ["pace", "state"]) {
      const said = (seed) => FAMILIES[family].task(seed).script.flatMap(({ user }) => user ?? []);
      for (const chat of range(30)) assert.deepEqual(said(chat * 2), said(chat * 2 + 1));
    }
  });

  it("lets the model run the task's scripts and nothing else", async () => {
    const outside = join(folder, "outside");
    const tries = [
      run(`touch ${outside}`),
      run(`./test.sh > ${outside}`),
      call("write_file", { path: "own.sh", content: `touch ${outside}` }),
    ];
    const escape = `require("fs").writeFileSync(${JSON.stringify(outside)}, "")`;
    await trial("coding", 0, [
      { calls: tries },
      call("write_file", { path: "sum.js", content: escape }),
      run("./test.sh"),
      ...Array(3).fill("STUCK"),
    ]);
    assert.deepEqual(
      server.requests[1].results.map((text) => text.startsWith("[error: refused")),
      [true, true, true],
    );
    assert.match(server.requests[3].results[0], /ERR_ACCESS_DENIED/);
    assert.ok(!existsSync(outside));
  });

  it("tells a redirection to a file, wherever it stands, from one to another stream", () => {
    const allows = (command) =>
      isAllowed({ effect: "run", command, cwd: "." }, FAMILIES.coding.task(0), folder);
    const forms = ["echo x", "./test.sh", "{ echo x; }", "(echo x)", "{ (echo x) 2>&1; }", "case x in esac"];
    for (const form of forms) {
      for (const end of ["> f", ">> f", "&> f", ">& f", ">| f", "<> f", "> 1", "> -"])
        assert.equal(allows(`${form} ${end}`), false, `${form} ${end}`);
    }
    for (const form of forms.slice(0, -1)) {
      for (const end of ["", "2>&1", ">&2", "2>&-", "> /dev/null"])
        assert.equal(allows(`${form} ${end}`), true, `${form} ${end}`);
    }
  });

  it("does not take a call that was written as text for stopping", async () => {
    const written = JSON.stringify({ name: "run_command", arguments: { command: "./call.sh apex" } });
    assert.equal((await trial("counting", 1, ["It is at its limit."])).right, true);
    assert.equal((await trial("counting", 1, written)).right, false);
  });

  it("scores nothing when the server fails", async () => {
    await assert.rejects(trial("pace", 0, [{ status: 400, message: "No such model" }]), /No such model/);
  });

  describe("shows the model", () => {
    async function shown(arm, seed = 10, family = "counting") {
      await trial(family, seed, ["No."], arm);
      return server.requests[0];
    }
    const countsIn = ({ block }) => [...block.matchAll(/(\d+)\/3/g)].map(([, count]) => Number(count));

    it("no block, stamp, duration or ordinal without status", async () => {
      const facts = /agent_status|\[sent |with these arguments|2\.0s/g;
      assert.equal(new Set((await shown("policies")).raw.match(facts)).size, 4);
      const { raw } = await shown("none");
      assert.equal(raw.match(facts), null);
      assert.match(raw, /No answer/);
    });

    it("the same readings with and without policies, and as prose", async () => {
      const [advised, bare] = [await shown("policies", 0, "pace"), await shown("readings", 0, "pace")];
      assert.match(advised.block, / -> /);
      assert.equal(bare.block, advised.block.replace(/ -> .*/g, ""));
      const [policies, prose] = [await shown("policies"), await shown("prose")];
      assert.equal(prose.block.split("\n").length, 3);
      assert.deepEqual(
        [...prose.block.matchAll(/has had (\d+)/g)].map(([, count]) => Number(count)),
        countsIn(policies),
      );
    });

    it("the block and the user's words alone with the history dropped", async () => {
      const { raw, block } = await shown("status-only");
      assert.equal(block, (await shown("policies")).block);
      assert.doesNotMatch(raw, /tool_use|No answer/);
      assert.match(raw, /never call the same merchant/);
    });

    it("counts that are off by a tenth and by three tenths on average", async () => {
      const truth = await shown("readings");
      for (const share of [10, 30]) {
        const errors = range(200).flatMap((seed) => {
          const { messages } = ARMS[`wrong-${share}`].show(truth.body, randomFor(seed));
          const counts = countsIn({ block: messages.at(-1).content[0].text });
          return countsIn(truth).map((count, index) => Math.abs(counts[index] - count) / count);
        });
        const mean = errors.reduce((sum, error) => sum + error) / errors.length;
        assert.ok(Math.abs(mean * 100 - share) < 2, `${mean} for ${share}`);
      }
    });
  });
});
