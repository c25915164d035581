import type { ChildProcessWithoutNullStreams as Child } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import {
  deserializeMessage,
  type JSONRPCMessage,
  serializeMessage,
  type Transport,
} from "@modelcontextprotocol/client";
import { spawn } from "cross-spawn";
import { quote } from "../text/quote";
import { within } from "../tools/within";
import { isFolder, isMissing } from "../workspace/files";
import { startProgram } from "../workspace/processes/launch";
import { MARK_VARIABLE, newMark, type ProcessTree, processTree } from "../workspace/processes/process-tree";
import { windowsTree } from "../workspace/processes/windows-tree";
import { type Link, MAX_MESSAGE_BYTES, type Program, TOO_LARGE } from "./transport";

// On Windows, npx and its like are batch files, which Node's own spawn does not run.

/** How long to wait for a server to exit once its input is closed, and for its last output once it has exited. */
const PATIENCE_MS = 300;
/** After each piece of output, reading rests this many times as long as the piece took. */
const REST = 4;

/** The SDK's own transport ends only the process that it started, and not even that if Tally is killed. */
export function stdioTransport({ command, args, env, cwd }: Program, link: Link): Transport {
  let running: { child: Child; tree: ProcessTree; exited: Promise<unknown> } | undefined;

  function receive(line: string): void {
    const message = parse(line);
    if (message) transport.onmessage?.(message);
    else link.log(line);
  }

  const transport: Transport = {
    async start() {
      if (!isFolder(cwd)) throw new Error(`Its folder ${quote(cwd, 200)} does not exist. Correct "cwd".`);
      const [mark, startedAt] = [newMark(), Date.now()];
      const options = { cwd, env: { ...link.environment, ...env, [MARK_VARIABLE]: mark } };
      const child = startProgram(command, args, options, spawn) as Child;
      const explain = (error: Error): string =>
        isMissing(error)
          ? `There is no program ${quote(command, 200)}. Install it, or give its full path. Its arguments go in "args".`
          : `It cannot be run (${error.message}).`;
      if (child.pid === undefined) throw new Error(explain((await once(child, "error"))[0] as Error));
      const tree =
        process.platform === "win32" ? windowsTree(child, startedAt) : processTree(child.pid, mark);
      const closed = new Promise((resolve) => child.once("close", resolve));
      const exited = new Promise<string>((resolve) =>
        child.once("exit", (code, signal) => resolve(signal ?? `code ${code}`)),
      );
      running = { child, tree, exited };
      child.on("error", (error) => link.lose(explain(error)));
      // Its exit, which follows, says more than a broken pipe does.
      child.stdin.on("error", () => undefined);
      readLines(child.stdout, receive, () => link.lose(TOO_LARGE));
      readLines(child.stderr, link.log);
      void exited.then(async (how) => {
        // A process that it left behind may hold its output open.
        await within(closed, PATIENCE_MS);
        link.lose(`It exited with ${how}.`);
      });
    },

    send(message) {
      const stdin = running?.child.stdin;
      if (stdin && stdin.writableLength > MAX_MESSAGE_BYTES) link.lose("It does not read its input.");
      else stdin?.write(serializeMessage(message));
      return Promise.resolve();
    },

    async close() {
      if (!running) return;
      const { child, tree, exited } = running;
      running = undefined;
      transport.onclose?.();
      child.stdin.end();
      // This records the descendants now: one in a session of its own cannot be traced once its parent has exited.
      await tree.isAlive();
      await within(exited, PATIENCE_MS);
      await tree.end();
      tree.release();
      for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
    },
  };
  return transport;
}

/** Many servers print other things among their messages. */
function parse(line: string): JSONRPCMessage | undefined {
  try {
    return line.includes('"jsonrpc"') ? deserializeMessage(line) : undefined;
  } catch {
    return undefined;
  }
}

function readLines(stream: Readable, onLine: (line: string) => void, onTooLong?: () => void): void {
  let unfinished = "";
  stream.setEncoding("utf8");
  stream.on("error", () => stream.destroy());
  stream.on("end", () => unfinished && onLine(unfinished));
  stream.on("data", (piece: string) => {
    const begunAt = performance.now();
    const lines = piece.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    for (const line of lines) onLine(line);
    if (unfinished.length > MAX_MESSAGE_BYTES) {
      unfinished = "";
      onTooLong?.();
    }
    stream.pause();
    setTimeout(() => stream.resume(), REST * (performance.now() - begunAt));
  });
}
