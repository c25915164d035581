import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { homedir, userInfo } from "node:os";
import { join } from "node:path";
import { openChat } from "../../src/agent/chat";
import { DEFAULT_SETTINGS } from "../../src/agent/settings";
import { createAuditor } from "../../src/audit/audit";
import { formatReport, reportOf } from "../../src/audit/report";
import { rebuildRequest } from "../../src/context/rebuild";
import { folderBeside } from "../../src/transcript/companions";
import { parseTranscript } from "../../src/transcript/read";
import { isSideRequest, startModelServer } from "./model-server";
import { onCleanup, scratchFolder, scratchHome, writeFiles } from "./scratch";

export const TEST_KEY = "made-up-key-0123456789";

/**
 * The real agent in this process, on real files, talking HTTP to the scripted model. Everything is
 * approved unless `settings.approval` says otherwise. `scripted` is a model that is already running.
 * Call `cleanUp` after each test.
 */
export async function startAgent({
  files = {},
  root = scratchFolder(),
  file = join(scratchFolder(), "chat.jsonl"),
  settings = {},
  host = {},
  workspace = {},
  server: serverOptions = {},
  provider = undefined,
  scripted = undefined,
  profile = undefined,
} = {}) {
  // A file that is run by itself must not fill the developer's own store.
  if (homedir() === userInfo().homedir) scratchHome();
  writeFiles(root, files);
  const server = scripted ?? (await startModelServer([], serverOptions));
  if (!scripted) onCleanup(server.close);
  const open = () =>
    openChat(
      file,
      {
        workspace: { roots: [root], trusted: true, ...workspace },
        settings: async () => agent.settings,
        retryWaitMs: 1,
        probeWaitMs: 10_000,
        ...host,
      },
      profile,
    );

  const agent = {
    root,
    file,
    server,
    settings: {
      ...DEFAULT_SETTINGS,
      endpoint: {
        provider,
        url: provider?.startsWith("openai") ? `${server.url}/v1` : server.url,
        key: TEST_KEY,
      },
      approval: "all",
      ...settings,
    },
    chat: undefined,
    read: (name) => readFileSync(join(root, name), "utf8"),
    write: (changes) => writeFiles(root, changes),
    /** The last status block that the server received. */
    block: () => server.requests.findLast(({ block }) => block)?.block,
    /** The value of the last block's line with this key. */
    line: (key, block = agent.block()) => lineOf(block, key),
    results: () => agent.events("tool_result").map(({ text }) => text),
    events: (type) => agent.chat.events.filter((event) => event.type === type),

    /** Runs a task on these replies, then holds the chat to what must be true of every chat. */
    async task(steps, { prompt = "Do the task.", timeBudgetMs = undefined } = {}) {
      return agent.play(steps, () => agent.chat.send(prompt, timeBudgetMs));
    },
    resume: (steps) => agent.play(steps, () => agent.chat.resume()),
    async play(steps, start) {
      server.script.push(...steps);
      const end = await start();
      assert.deepEqual(server.rejections, []);
      assert.equal(server.script.length, 0, `the task ended before the script did: ${JSON.stringify(end)}`);
      assertSound(file, server);
      return end;
    },
    async reopen() {
      await agent.chat.close();
      agent.chat = open();
    },
  };
  agent.chat = open();
  onCleanup(() => agent.chat.close());
  return agent;
}

export function lineOf(block, key) {
  const start = block.indexOf(`\n${key}: `);
  return start === -1 ? undefined : /^.*(\n {2}.*)*/.exec(block.slice(start + key.length + 3))[0];
}

/** For each transcript, how far `assertSound` has come. */
const checked = new Map();

/**
 * The stored chat audits clean, and gives back every request that the server received, byte for byte. While the file
 * only grows, each event is audited once and each request is rebuilt once.
 */
export function assertSound(file, server) {
  const rebuilt = [file, ...subagentFiles(file)].map(auditAndRebuild);
  for (const { raw, body, block } of server.requests) {
    if (!isSideRequest(body))
      assert.ok(
        rebuilt.some((each) => each.has(raw)),
        "a request cannot be rebuilt from the transcript",
      );
    assert.ok((block?.length ?? 0) <= 2000);
  }
}

export function subagentFiles(file) {
  const folder = folderBeside(file, "subagents");
  return existsSync(folder)
    ? readdirSync(folder)
        .filter((name) => name.endsWith(".jsonl"))
        .map((name) => join(folder, name))
    : [];
}

function auditAndRebuild(file) {
  const bytes = readFileSync(file);
  const { events, damage } = parseTranscript(bytes);
  let state = checked.get(file);
  if (!state?.bytes.equals(bytes.subarray(0, state.bytes.length))) {
    checked.set(file, (state = { bytes, folded: 0, auditor: createAuditor(), rebuilt: new Set() }));
    onCleanup(() => checked.delete(file));
  }
  const added = events.slice(state.folded);
  Object.assign(state, { bytes, folded: events.length });
  for (const event of added) state.auditor.fold(event);
  const report = reportOf(state.auditor.turns, damage);
  assert.ok(report.clean && !damage, formatReport(report));
  for (const event of added)
    if (event.type === "request") state.rebuilt.add(rebuildRequest(events, event).json);
  return state.rebuilt;
}
