import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { constants, openSync, rmSync } from "node:fs";
import { Socket } from "node:net";
import { tmpdir } from "node:os";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { findProgram } from "./environment";

/**
 * A real pipe for both of a command's outputs, which keeps them in order. Node's own "pipes" are sockets, and
 * on Linux `> /dev/stderr` cannot open a socket. Returns nothing where Node's own will have to do.
 */
export async function openOutputPipe(): Promise<{ reader: Socket; writeEnd: number } | undefined> {
  const mkfifo = process.platform === "linux" ? findProgram("mkfifo") : undefined;
  if (!mkfifo) return undefined;
  const file = resolve(tmpdir(), `tally-${randomUUID()}`);
  try {
    await promisify(execFile)(mkfifo, ["-m", "600", file], { env: {} });
  } catch {
    return undefined;
  }
  try {
    const fd = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
    const writeEnd = openSync(file, constants.O_WRONLY);
    return { reader: new Socket({ fd, readable: true, writable: false }), writeEnd };
  } finally {
    rmSync(file, { force: true });
  }
}
