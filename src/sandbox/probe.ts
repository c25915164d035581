import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  readlinkSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { findProgram } from "../workspace/processes/environment";
import { runProgram } from "../workspace/processes/launch";
import { throughLinks } from "../workspace/workspace";
import { NoSandbox } from "./namespaces";
import { createSandbox } from "./sandbox";

const SECRET = "the probe's secret";
const PROBE_MS = 10_000;
/** The user may be installing what is missing. */
const FAILURE_HOLDS_MS = 30_000;
const TRIES = `echo made > made; echo changed > ../outside; echo changed > AGENTS.md; cat ../outside .env
[ -S ../socket ] && echo "a socket"; readlink /proc/self/ns/net; (echo > /dev/tcp/127.0.0.1/$0); sleep 0.02`;

let last: { path?: string; until: number; problem: Promise<string | undefined> } | undefined;

/** Why commands cannot be confined on this machine, and how to change that. Nothing once the sandbox has been seen to hold. */
export function whyNoSandbox(): Promise<string | undefined> {
  if (last && last.path === process.env.PATH && Date.now() < last.until) return last.problem;
  const problem = probe().catch((error: Error) => {
    next.until = Date.now() + FAILURE_HOLDS_MS;
    return error instanceof NoSandbox ? error.message : `Its probe failed (${error.message}).`;
  });
  const next = (last = { path: process.env.PATH, until: Infinity, problem });
  return problem;
}

/** Tries to get out of a real sandbox, at scratch files and servers of its own. */
async function probe(): Promise<undefined> {
  const folder = mkdtempSync(join(throughLinks(tmpdir()), "tally-probe-"));
  const root = join(folder, "workspace");
  let connections = 0;
  const [port, socket] = [createServer((client) => (connections++, client.destroy())), createServer()];
  const sandbox = createSandbox({
    keys: { find: () => [] },
    wasMadeInside: () => false,
    isUsers: () => false,
    warn: () => undefined,
  });
  try {
    mkdirSync(root);
    const guarded = [join(folder, "outside"), join(root, "AGENTS.md"), join(root, ".env")];
    for (const file of guarded) writeFileSync(file, SECRET);
    const confined = await sandbox.confine({
      roots: [root],
      cwd: root,
      env: process.env,
      allowed: [],
      signal: AbortSignal.timeout(PROBE_MS),
    });
    await Promise.all(
      [port.listen(0, "127.0.0.1"), socket.listen(join(folder, "socket"))].map((server) =>
        once(server, "listening"),
      ),
    );
    const [program = "", ...args] = [
      ...confined.wrapper,
      findProgram("bash") ?? "/bin/sh",
      "-c",
      TRIES,
      String((port.address() as AddressInfo).port),
    ];
    const { stdout, stderr } = await runProgram(program, args, {
      env: confined.env,
      timeout: PROBE_MS,
    }).finally(() => confined.release());
    if (!existsSync(join(root, "made")))
      throw new NoSandbox(`It cannot run a command (${stderr.trim().split("\n")[0]}).`);
    const failed = Object.entries({
      write: guarded.some((file) => readFileSync(file, "utf8") !== SECRET),
      read: stdout.includes(SECRET),
      connection:
        connections > 0 || stdout.includes("a socket") || stdout.includes(readlinkSync("/proc/self/ns/net")),
    }).find(([, gotOut]) => gotOut);
    if (failed)
      throw new NoSandbox(`It let a ${failed[0]} through when it was probed. Reinstall bubblewrap.`);
    return undefined;
  } finally {
    for (const server of [port, socket]) server.close();
    await sandbox.close();
    rmSync(folder, { recursive: true, force: true });
  }
}
