import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { join, resolve } from "node:path";
import { startModelServer } from "./model-server";
import { onCleanup, scratchFolder } from "./scratch";

const CLI = resolve("dist/cli.js");

/** A `wrap` that gives the command a terminal. */
export const onTerminal = (words) => [
  "script",
  "-qec",
  words.map((word) => `'${word}'`).join(" "),
  "/dev/null",
];

/** Other systems' versions of `script` take other options. */
export function skipWithoutTerminal(test) {
  if (!String(spawnSync("script", ["--version"]).stdout).includes("util-linux")) test.skip();
}

/** The built command line with a workspace, a home folder and a scripted model of its own. */
export async function startTally(
  steps = [],
  { files = {}, key = undefined, root = scratchFolder(files) } = {},
) {
  const server = await startModelServer(steps, { key });
  onCleanup(server.close);
  const home = scratchFolder();
  const file = join(home, "chat.jsonl");

  /** `wrap` turns the command's words into those of a program that runs it. */
  function start(args, { env = {}, wrap = (words) => words } = {}) {
    const [program, ...rest] = wrap([process.execPath, CLI, ...args]);
    const child = spawn(program, rest, {
      cwd: root,
      env: { PATH: process.env.PATH, HOME: home, USERPROFILE: home, ...env },
    });
    onCleanup(() => child.kill("SIGKILL"));
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"])
      child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
    const ended = once(child, "close").then(([code]) => ({ code, ...output }));
    return { child, output, ended };
  }

  const runArgs = (flags) => [
    "run",
    "Do the task.",
    "--base-url",
    server.url,
    "--transcript",
    file,
    ...flags,
  ];
  return {
    server,
    root,
    home,
    file,
    start,
    command: (args, options = {}) => start(args, options).ended,
    startRun: (flags = [], options = {}) => start(runArgs(flags), options),
    run: (flags = [], options = {}) => start(runArgs(flags), options).ended,
  };
}
