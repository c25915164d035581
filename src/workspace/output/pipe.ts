import { randomUUID } from "node:crypto";
import { constants, openSync, rmSync } from "node:fs";
import { Socket } from "node:net";
import { tmpdir } from "node:os";
import { resolve } from "node:path";
import { findProgram } from "../processes/environment";
import { outputOf } from "../processes/launch";

/** Making pipes takes a process, which costs as much as a small command does. */
const MADE_AT_ONCE = 8;

const spare: { readEnd: number; writeEnd: number }[] = [];

/**
 * A real pipe for both of a command's outputs, which keeps them in order. Node's own "pipes" are sockets, and
 * on Linux `> /dev/stderr` cannot open a socket. Returns nothing where Node's own will have to do.
 */
export async function openOutputPipe(): Promise<{ reader: Socket; writeEnd: number } | undefined> {
  if (spare.length === 0 && process.platform === "linux") await makePipes().catch(() => undefined);
  const ends = spare.pop();
  if (!ends) return undefined;
  return {
    reader: new Socket({ fd: ends.readEnd, readable: true, writable: false }),
    writeEnd: ends.writeEnd,
  };
}

async function makePipes(): Promise<void> {
  const mkfifo = findProgram("mkfifo");
  if (!mkfifo) return;
  const files = Array.from({ length: MADE_AT_ONCE }, () => resolve(tmpdir(), `tally-${randomUUID()}`));
  try {
    await outputOf(mkfifo, ["-m", "600", ...files], { env: {} });
    for (const file of files) {
      const readEnd = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
      spare.push({ readEnd, writeEnd: openSync(file, constants.O_WRONLY) });
    }
  } finally {
    for (const file of files) rmSync(file, { force: true });
  }
}
