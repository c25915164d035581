import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import type { ServerResponse } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { findProgram } from "../../scripts/system/programs";
import { isRunning } from "../support/processes";
import { createProject, describeOnPosix, type Project } from "./support/project";
import { callOf, codeCommand, editorSettings, llamaServer, micromamba, serve } from "./support/stand-ins";

const WEIGHTS = randomBytes(200_000);
const sha256 = (data: Buffer | string) => createHash("sha256").update(data).digest("hex");

describeOnPosix("the model that npm start provides", () => {
  let project: Project;
  let cached: string;
  beforeEach(() => {
    project = createProject();
    project.addProgram("code", codeCommand(project));
    project.addProgram("llama-server", llamaServer(project));
    cached = join(project.cache, "models/Qwen/Qwen3-1.7B-GGUF/Qwen3-1.7B-Q8_0.gguf");
  });
  afterEach(() => project.close());

  const start = (env: NodeJS.ProcessEnv) => project.run(["start"], { TALLY_EDITOR: "code", ...env });

  async function modelSettings() {
    const settings = await editorSettings(project);
    return [settings["tally.baseUrl"], settings["tally.model"]];
  }

  function modelServer(models: string[], key?: string) {
    return serve(project, (request, response) => {
      if (key && request.headers.authorization !== `Bearer ${key}`) return response.writeHead(401).end();
      if (request.url !== "/v1/models") return response.writeHead(404).end();
      response.setHeader("content-type", "application/json");
      return response.end(JSON.stringify({ data: models.map((id) => ({ id })) }));
    });
  }

  function hub(
    send: (response: ServerResponse, range?: string) => void = (response) => response.end(WEIGHTS),
  ) {
    return serve(project, (request, response) => {
      if (request.url === "/storage") return send(response, request.headers.range);
      if (request.url !== "/Qwen/Qwen3-1.7B-GGUF/resolve/main/Qwen3-1.7B-Q8_0.gguf") {
        return response.writeHead(403).end();
      }
      const linked = { "x-linked-size": WEIGHTS.length, "x-linked-etag": `"${sha256(WEIGHTS)}"` };
      return response.writeHead(302, { location: "/storage", ...linked }).end();
    });
  }

  it("is Claude when a key is set, and the key is only in the editor's environment", async () => {
    const command = start({
      ANTHROPIC_API_KEY: "made-up",
      TALLY_LOCAL_SERVERS: await modelServer(["local"]),
    });
    assert.equal((await callOf(project, "code")).env.ANTHROPIC_API_KEY, "made-up");
    assert.deepEqual(await modelSettings(), [undefined, undefined]);
    assert.doesNotMatch(
      JSON.stringify(await editorSettings(project)) + (await command.stop()).output,
      /made-up/,
    );
  });

  it("is the server in TALLY_BASE_URL, even when a key is set", async () => {
    const url = await modelServer(["named"]);
    start({ ANTHROPIC_API_KEY: "made-up", TALLY_BASE_URL: `${url}/v1/` });
    assert.deepEqual(await modelSettings(), [url, "named"]);
  });

  it("is listed with TALLY_API_KEY by a server that asks for one, and the key is not stored", async () => {
    const url = await modelServer(["guarded"], "made-up");
    const command = start({
      ANTHROPIC_API_KEY: "the-vendors",
      TALLY_API_KEY: "made-up",
      TALLY_BASE_URL: url,
    });
    await command.printed(/Model: guarded/);
    assert.doesNotMatch(JSON.stringify(await editorSettings(project)), /made-up/);
  });

  it("is the first running server that has a chat model, through chat completions", async () => {
    const website = await serve(project, (_, response) => response.end("<html>"));
    const good = await modelServer(["nomic-embed-text", "coder"]);
    const later = await modelServer(["later"]);
    start({ TALLY_LOCAL_SERVERS: [website, await modelServer([]), good, later].join() });
    assert.deepEqual(await modelSettings(), [`${good}/v1`, "coder"]);
    assert.equal((await editorSettings(project))["tally.provider"], "openai");
  });

  it("is downloaded while the editor is open, and only once", async () => {
    const settingsMeanwhile: unknown[] = [];
    const HF_ENDPOINT = await hub(async (response) => {
      settingsMeanwhile.push(await modelSettings());
      response.end(WEIGHTS);
    });
    const first = start({ HF_ENDPOINT });
    await first.printed(/Downloading .* \(200 kB\)[^]*100% of 200 kB[^]*Model: Qwen3/);
    const { args, option } = await callOf(project, "llama-server");
    assert.ok(readFileSync(option("--model")).equals(WEIGHTS));
    assert.ok(args.includes("--jinja") && Number(option("--ctx-size")) >= 16384);
    assert.deepEqual(await modelSettings(), [`http://127.0.0.1:${option("--port")}/v1`, "Qwen3-1.7B-Q8_0"]);
    await first.stop();

    await start({ HF_ENDPOINT }).printed(/Model: Qwen3/);
    assert.deepEqual(settingsMeanwhile, [[undefined, undefined]]);
  });

  it("goes on from where a download was interrupted", async () => {
    const ranges: (string | undefined)[] = [];
    const HF_ENDPOINT = await hub((response, range) => {
      ranges.push(range);
      if (range) response.writeHead(206).end(WEIGHTS.subarray(parseInt(range.slice("bytes=".length))));
      else response.write(WEIGHTS.subarray(0, 10_000));
    });
    const first = start({ HF_ENDPOINT });
    await first.printed(/ 5% of 200 kB/);
    while (statSync(`${cached}.partial`, { throwIfNoEntry: false })?.size !== 10_000) await sleep(20);
    await first.stop("SIGINT");
    assert.ok(!existsSync(cached));

    await start({ HF_ENDPOINT }).printed(/Model: Qwen3/);
    assert.deepEqual(ranges, [undefined, "bytes=10000-"]);
    assert.ok(readFileSync(cached).equals(WEIGHTS));
  });

  for (const [problem, send, reason] of [
    ["is short", (response) => response.end(WEIGHTS.subarray(1)), /did not have the size/],
    ["has other bytes", (response) => response.end(Buffer.alloc(WEIGHTS.length)), /did not have the SHA-256/],
    ["breaks off", (response) => response.write("half", () => response.destroy()), /broke off/],
  ] as [string, (response: ServerResponse) => void, RegExp][]) {
    it(`is not taken from a download that ${problem}`, async () => {
      const [line] = await start({ HF_ENDPOINT: await hub(send) }).printed(/No model could be had.*\n/);
      assert.match(line, reason);
      assert.ok(!existsSync(cached));
    });
  }

  it("is missing, with the reason and an open editor, when the hub refuses", async () => {
    const command = start({ HF_ENDPOINT: await hub(), TALLY_GGUF: "someone/gated/model.gguf" });
    await command.printed(/No model could be had: .*someone\/gated\/resolve\/main\/model\.gguf answered 403/);
    assert.deepEqual(await modelSettings(), [undefined, undefined]);
    assert.ok(isRunning((await callOf(project, "code")).pid));
  });

  it("is missing, with llama.cpp's own words, when it cannot load the file", async () => {
    project.addProgram("llama-server", `console.error("invalid magic"); process.exit(1);`);
    await start({ TALLY_GGUF: "esbuild.js" }).printed(
      /No model could be had: llama-server ended.*\s+invalid magic/,
    );
  });

  it("does not replace a model that the user chose during the download", async () => {
    const HF_ENDPOINT = await hub(async (response) => {
      const { option } = await callOf(project, "code");
      writeFileSync(join(option("--user-data-dir"), "User/settings.json"), `{ "tally.model": "mine" }`);
      response.end(WEIGHTS);
    });
    await start({ HF_ENDPOINT }).printed(/is ready\. To use it, set/);
    assert.deepEqual(await modelSettings(), [undefined, "mine"]);
  });

  for (const [answer, outcome, downloads] of [
    ["n", /The download was declined/, false],
    ["", /Model: Qwen3/, true],
  ] as const) {
    it(`asks first on a terminal, and obeys the answer "${answer}"`, async function () {
      // util-linux's `script` supplies the terminal; other systems' take other options.
      const script = process.platform === "linux" && findProgram(["script"]);
      if (!script) return this.skip();
      const env = { TALLY_EDITOR: "code", HF_ENDPOINT: await hub(), SHELL: "/bin/sh" };
      const command = project.runProgram(
        script,
        ["-qec", "exec node scripts/bootstrap.mjs start", "/dev/null"],
        env,
      );
      await command.printed(/Download Qwen\/Qwen3-1\.7B-GGUF \(200 kB\).*\[Y\/n\]/);
      command.type(`${answer}\n`);
      await command.printed(outcome);
      assert.equal(existsSync(cached), downloads);
      command.type("\x03");
      assert.equal((await command.ended).code, 130);
    });
  }

  it("fetches micromamba, and llama.cpp with it, when neither is on PATH", async () => {
    rmSync(join(project.scratch, "bin/llama-server"));
    const program = `#!/usr/bin/env node\n${micromamba(project)}`;
    const TALLY_MICROMAMBA_RELEASE = await serve(project, (request, response) =>
      response.end(request.url!.endsWith(".sha256") ? `${sha256(program)}\n` : program),
    );
    await start({ TALLY_MICROMAMBA_RELEASE, HF_ENDPOINT: await hub() }).printed(/Model: Qwen3/);
    const { option } = await callOf(project, "micromamba");
    assert.deepEqual([option("-c"), option("--prefix")], ["conda-forge", join(project.cache, "llama.cpp")]);
  });
});
