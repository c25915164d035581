import { once } from "node:events";
import { closeSync } from "node:fs";
import { constants } from "node:os";
import type { Duplex, Readable } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { createControlStripper } from "../output/controls";
import { consoleCodePage, createOutputDecoder, type OutputDecoder } from "../output/decoder";
import { createKeyHider, type Keys } from "../output/keys";
import { createMarkSplitter } from "../output/marks";
import { openOutputPipe } from "../output/pipe";
import { type ChildProcess, startProgram } from "./launch";
import { MARK_VARIABLE, newMark, type ProcessTree, processTree, watchMark } from "./process-tree";
import { argumentsFor, type Shell } from "./shell";
import { windowsTree } from "./windows-tree";

export interface ShellRequest {
  shell: Shell;
  line: string;
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** Once this is aborted, nothing is started. */
  signal: AbortSignal;
  keys: Keys;
  /** Gets the output as it comes, decoded, and without control sequences or keys. */
  onOutput(text: string): void;
  trace?: TraceListener;
}

/** Gets the marks that a traced line writes, in order with its text. Keys are not hidden in either. */
export interface TraceListener {
  token: string;
  /** The line wants descriptor 3, for copies of what its filters read, and to be told when to go on. */
  needsChannel: boolean;
  onText(text: string, from: "output" | "channel"): void;
  onMark(fields: string[], from: "output" | "channel"): void;
}

export interface ShellProcess {
  /** Settles when the shell has exited and its output has been read. */
  exited: Promise<{ exit: number; leftRunning: boolean }>;
  /** Settles when the shell and all that it left running have ended, or have been given up on. */
  gone: Promise<void>;
  /** Returns whether all of it did end. */
  kill(): Promise<boolean>;
  /** Lets a traced line that is waiting go on. */
  release(): void;
}

/** How long output, and processes that are about to end, are waited for once the shell has exited. */
const DRAIN_MS = 100;
const DRAIN_AFTER_KILL_MS = 20;
const POLL_MS = 250;
/** V8 frees small strings at once, and lets large ones pile up. */
const PIECE_BYTES = 16 * 1024;

export async function startShell(request: ShellRequest): Promise<ShellProcess> {
  const legacy = await consoleCodePage();
  const decoders = await Promise.all([0, 1].map(() => createOutputDecoder(legacy)));
  const mark = newMark();
  const early = process.platform === "win32" ? undefined : watchMark(mark);
  const { child, streams, channel, tree } = await launch(request, mark).finally(() => early?.release());
  let drains = 0;
  // What a filter was given is shown to nobody, so it is not worth judging its encoding line by line.
  const flushes = streams.map((stream, index) =>
    stream === channel
      ? read(stream, new StringDecoder(), request, "channel")
      : read(stream, decoders[index] as OutputDecoder, request, "output"),
  );
  for (const stream of streams) {
    // Node would read 2 MB before it looks at anything else, and Stop would wait for that to be decoded.
    stream.on("data", () => {
      if (drains > 0) return;
      stream.pause();
      setImmediate(() => stream.resume());
    });
  }
  const closed = Promise.all(streams.map((stream) => new Promise((done) => stream.once("close", done))));

  /** Something left in the background may hold the output open for ever. */
  async function drain(patience: Promise<void>): Promise<void> {
    drains++;
    await Promise.race([closed, patience.then(() => nextTurn())]);
    drains--;
    for (const flush of flushes) flush();
  }

  const exited = (async () => {
    const exit = await exitCodeOf(child);
    const patience = sleep(DRAIN_MS);
    await drain(patience);
    const leftRunning = (await tree.isAlive()) && (await patience.then(() => tree.isAlive()));
    return { exit, leftRunning };
  })();

  let killing: Promise<boolean> | undefined;
  let isGone = false;
  const killed = new AbortController();
  const ended = exited.then(async ({ leftRunning }) => {
    while (leftRunning && !killed.signal.aborted && (await tree.isAlive()))
      await sleep(POLL_MS, undefined, { signal: killed.signal }).catch(() => undefined);
  });
  const gone = Promise.race([ended, once(killed.signal, "abort")]).then(async () => {
    // The tree's numbers may now be given to processes that are not ours.
    isGone = true;
    tree.release();
    await drain(sleep(DRAIN_AFTER_KILL_MS));
    for (const stream of streams) stream.destroy();
  });

  async function kill(): Promise<boolean> {
    if (isGone) return gone.then(() => true);
    await tree.end();
    await drain(sleep(DRAIN_AFTER_KILL_MS));
    const hasEnded = isGone || !(await tree.isAlive());
    killed.abort();
    await gone;
    return hasEnded;
  }

  return { exited, gone, kill: () => (killing ??= kill()), release: () => void channel?.write("\n") };
}

async function launch(
  { shell, line, cwd, env, signal, trace }: ShellRequest,
  mark: string,
): Promise<{ child: ChildProcess; tree: ProcessTree; streams: Readable[]; channel?: Duplex }> {
  const { args, verbatim, variables } = argumentsFor(shell, line, trace?.token);
  const pipe = await openOutputPipe();
  try {
    signal.throwIfAborted();
    const startedAt = Date.now();
    const [program = "", ...rest] = [...(shell.wrapper ?? []), shell.program, ...args];
    const child = startProgram(program, rest, {
      cwd,
      env: { ...env, ...variables, [MARK_VARIABLE]: mark },
      stdio: [
        "ignore",
        pipe?.writeEnd ?? "pipe",
        pipe?.writeEnd ?? "pipe",
        trace?.needsChannel ? "pipe" : "ignore",
      ],
      windowsVerbatimArguments: verbatim,
    });
    if (child.pid === undefined) throw (await once(child, "error"))[0];
    const channel = (child.stdio[3] ?? undefined) as Duplex | undefined;
    const streams = [pipe?.reader, child.stdout, child.stderr, channel].filter((stream) => !!stream);
    const tree =
      process.platform === "win32"
        ? windowsTree(child, startedAt)
        : processTree(child.pid, mark, undefined, shell.adopter);
    return { child, tree, streams, channel };
  } catch (error) {
    pipe?.reader.destroy();
    throw error;
  } finally {
    if (pipe) closeSync(pipe.writeEnd);
  }
}

function exitCodeOf(child: ChildProcess): Promise<number> {
  // Once it has started, an error only says that a signal could not be sent.
  child.on("error", () => undefined);
  return new Promise((resolve) =>
    child.once("exit", (code, signal) => resolve(code ?? 128 + (signal ? constants.signals[signal] : 0))),
  );
}

/** Returns the function that hands over what is still held back. */
function read(
  stream: Readable,
  decoder: OutputDecoder,
  request: ShellRequest,
  from: "output" | "channel",
): () => void {
  const { trace } = request;
  const strip = createControlStripper();
  const hideKeys = createKeyHider(request.keys);
  function pass(bytes: Buffer, isLast?: boolean): void {
    const text = strip(decoder.write(bytes, isLast), isLast);
    trace?.onText(text, from);
    const shown = from === "output" && hideKeys(text, isLast);
    if (shown) request.onOutput(shown);
  }
  function onBytes(bytes: Buffer): void {
    for (let start = 0; start < bytes.length; start += PIECE_BYTES)
      pass(bytes.subarray(start, start + PIECE_BYTES));
  }
  const split =
    trace && createMarkSplitter(trace.token, { onBytes, onMark: (mark) => trace.onMark(mark, from) });
  stream.on("error", () => stream.destroy());
  stream.on("data", split ?? onBytes);
  return () => {
    split?.(Buffer.alloc(0), true);
    pass(Buffer.alloc(0), true);
  };
}
