import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ensureChromium } from "../../../scripts/install/chromium";
import { ensureCodeServer } from "../../../scripts/install/code-server";
import type { Project } from "./project";

export async function serve(project: Project, listener: RequestListener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  project.onClose(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

function recordCall(project: Project, name: string, pid = "process.pid") {
  const file = JSON.stringify(join(project.scratch, `${name}.json`));
  return `fs.writeFileSync(${file} + "~", JSON.stringify({ args, env: process.env, pid: ${pid} }));
    fs.renameSync(${file} + "~", ${file});`;
}

const PRELUDE = `const fs = require("fs"), args = process.argv.slice(2);
  const option = (name) => args[args.indexOf(name) + 1];`;

/** Like the real `code --wait`, it starts the editor outside its own process group and waits for it. */
export function codeCommand(project: Project, version = "1.114.0", name = "code") {
  return `${PRELUDE}
    if (args.includes("--version")) { console.log("${version}\\nabc\\nx64"); process.exit(); }
    const idle = ["-e", "setInterval(() => {}, 1000)"];
    const editor = require("child_process").spawn(process.execPath, idle, { detached: true, stdio: "ignore" });
    fs.writeFileSync(option("--user-data-dir") + "/code.lock", String(editor.pid));
    ${recordCall(project, name, "editor.pid")}`;
}

export function llamaServer(project: Project) {
  return `${PRELUDE}
    ${recordCall(project, "llama-server")}
    require("http").createServer((request, response) => {
      response.statusCode = request.url === "/v1/models" ? 200 : 400;
      response.setHeader("content-type", "application/json");
      response.end(JSON.stringify({ data: [{ id: option("--alias") }] }));
    }).listen(Number(option("--port")), option("--host"));`;
}

export function micromamba(project: Project) {
  const installed = JSON.stringify(`#!/usr/bin/env node\n${llamaServer(project)}`);
  return `${PRELUDE}
    ${recordCall(project, "micromamba")}
    fs.mkdirSync(option("--prefix") + "/bin", { recursive: true });
    fs.writeFileSync(option("--prefix") + "/bin/llama-server", ${installed}, { mode: 0o755 });`;
}

/** Waits until the stand-in of that name has been started. */
export async function callOf(project: Project, name: string) {
  const file = join(project.scratch, `${name}.json`);
  while (!existsSync(file)) {
    if (!existsSync(project.scratch)) throw new Error(`${name} was never started.`);
    await sleep(20);
  }
  const call: { args: string[]; env: Record<string, string>; pid: number } = JSON.parse(
    readFileSync(file, "utf8"),
  );
  return { ...call, option: (option: string) => call.args[call.args.indexOf(option) + 1] };
}

export async function editorSettings(project: Project) {
  const { option } = await callOf(project, "code");
  return JSON.parse(readFileSync(join(option("--user-data-dir"), "User/settings.json"), "utf8"));
}

/** Variables that lend the machine's real code-server and browser to a scratch project. */
export async function realEditor(context: Mocha.Context) {
  try {
    const TALLY_CHROMIUM = await ensureChromium();
    return { TALLY_CHROMIUM, TALLY_CODE_SERVER: join((await ensureCodeServer()).node, "../..") };
  } catch (error) {
    if (process.env.CI === "true") throw error;
    console.log(`Skipped: ${(error as Error).message}`);
    return context.skip();
  }
}
