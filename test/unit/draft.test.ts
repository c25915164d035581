import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { contributes } from "../../package.json";
import { listPlaces, matchPlaces } from "../../src/editor/compose/paths";
import { openDraftStore } from "../../src/editor/compose/store";
import { EDITOR_COMMANDS, mentionAt } from "../../src/webview/chat/composer/content";
import { cleanUp, scratchFolder } from "../support/scratch";

describe("completion in the message box", () => {
  afterEach(cleanUp);

  for (const [text, query] of [
    ["@", ""],
    ["see (@src/a.ts", "src/a.ts"],
    ["请看@购物车", "购物车"],
    ["これ＠cart", "cart"],
    ["@packages/@shop/ui", "packages/@shop/ui"],
    ["me@example.org", undefined],
    ["@cart.js ", undefined],
  ])
    it(`finds ${JSON.stringify(query)} in ${text}`, () =>
      assert.equal(mentionAt(`${text}rest`, text.length)?.query, query));

  it("offers the files and folders of every root, the closest first, and no ignored ones", async () => {
    const first = scratchFolder({
      ".gitignore": "out",
      "out/cart.js": "",
      "src/cart/total.js": "",
      "src/cart.js": "",
      "src/mycart.js": "",
      "src/create-art.js": "",
      "cafe\u0301.md": "",
    });
    const second = join(scratchFolder({ "api/cart.py": "" }), "api");
    const places = await listPlaces({ roots: [first, second] });
    const labels = (typed, open = []) => matchPlaces(places, typed, open, 50).map(({ label }) => label);
    assert.deepEqual(labels("Cart"), [
      "src/cart",
      "src/cart.js",
      "api/cart.py",
      "src/mycart.js",
      "src/cart/total.js",
      "src/create-art.js",
    ]);
    assert.deepEqual(labels("src\\cart\\"), ["src/cart", "src/cart/total.js"]);
    assert.deepEqual(labels("caf\u00e9"), ["cafe\u0301.md"]);
    assert.equal(labels("", ["src/cart/total.js"])[0], "src/cart/total.js");
    assert.equal(matchPlaces(places, "api/cart", [], 1)[0].path, join(second, "cart.py"));
  });

  it("offers only commands that the extension has", () => {
    const known = contributes.commands.map(({ command }) => command);
    assert.deepEqual(
      EDITOR_COMMANDS.filter(({ command }) => !known.includes(command)),
      [],
    );
  });
});

describe("the stored draft", () => {
  afterEach(cleanUp);

  it("comes back as it was saved", () => {
    const folder = join(scratchFolder(), "draft");
    const attached = {
      mentions: [{ kind: "file", path: ".env" }],
      allowed: ["/shop/.env"],
      plansFirst: true,
    };
    const rest = {
      attached,
      editing: { file: "chat.jsonl", seq: 4 },
      unsent: [{ id: "a", message: { text: "Next.", ...attached }, timeBudgetMs: 5, due: "end" }],
    };
    const store = openDraftStore(folder, assert.fail);
    store.saveRest(rest);
    store.saveText("修复\n");
    assert.deepEqual(openDraftStore(folder, assert.fail).load(), { ...rest, text: "修复\n" });
  });

  for (const content of ['{"version":1,"text":"torn', '{"version":2,"text":"newer"}']) {
    it(`is set aside, and not written over, if it is ${content}`, () => {
      const [folder, problems] = [scratchFolder({ "text.json": content }), []];
      const store = openDraftStore(folder, (problem) => problems.push(problem));
      assert.equal(store.load().text, "");
      store.saveText("New.");
      const aside = join(
        folder,
        readdirSync(folder).find((name) => name.endsWith(".unread")),
      );
      assert.equal(readFileSync(aside, "utf8"), content);
      assert.ok(problems.length === 1 && problems[0].includes(aside));
    });
  }

  it("says so when it cannot be saved", () => {
    const problems = [];
    openDraftStore(join(scratchFolder({ file: "" }), "file"), (problem) => problems.push(problem)).saveText(
      "A",
    );
    assert.match(problems[0], /could not be saved/);
  });
});
