import { mkdirSync, mkdtempSync } from "node:fs";
import type { Server, Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { findProgram } from "../workspace/processes/environment";
import { runProgram, startProgram } from "../workspace/processes/launch";
import { isWithin, throughLinks } from "../workspace/workspace";

/** What a chat's commands share, and nothing else does: a network, a table of processes, a temporary folder and caches. */
export interface Namespaces {
  /** Removed when they close, even if Tally is killed. It holds `tmp`, an `empty` folder, and the caches. */
  scratch: string;
  /** The first process in them, which adopts the commands' orphans. */
  pid: number;
  /** A program and its first arguments, which start another in them. */
  enter: string[];
  /** The same for bubblewrap. */
  bubblewrap: string[];
  /** Where the private view of each of the user's caches is. */
  caches: Map<string, string>;
  isOpen(): boolean;
  /** A server on the inner network. Nothing if the port is taken. */
  listen(host: string, port: number): Promise<Server | undefined>;
  /** Joins a connection from outside to the inner server at this address. */
  forward(socket: Socket, host: string, port: number): void;
  close(): Promise<void>;
}

/** Its message says why there is no sandbox here, and how to get one. */
export class NoSandbox extends Error {}

const START_MS = 10_000;
const REMOVING_SCRATCH = 'scratch=$1; shift; "$@"; rm -rf -- "$scratch"';
// The first process of the namespace, which no signal from within can end. Its id is read before /proc is its own. Each
// cache gets an overlay, so that commands read the user's copy and write to their own. In a container the scratch folder
// may be on an overlay itself, which cannot take the writes.
const KEEPING = `read -r pid rest </proc/self/stat; set -e; mount -t proc proc /proc; cd "$1/caches"; shift
over() { mkdir -p "$1/upper" "$1/work"; mount -t overlay overlay -o "lowerdir=$n/real,upperdir=$1/upper,workdir=$1/work,userxattr" "$n/view"; }
n=0; for cache; do
  n=$((n + 1)); mkdir -p "$n/view" "$n/memory"; ln -s "$cache" "$n/real"
  over "$n" 2>/dev/null || { mount -t tmpfs tmpfs "$n/memory"; over "$n/memory" || :; } 2>/dev/null
done
cd /; echo "$pid"; exec env --ignore-signal=CHLD cat`;
const NO_NAMESPACES =
  "On Ubuntu, allow user namespaces with `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`. A container must be started with them allowed.";

/** `roots` are the folders that commands can write, from which no program is taken. */
function programsFor(roots: string[]): Record<"bwrap" | "unshare" | "nsenter", string> {
  if (process.platform !== "linux")
    throw new NoSandbox("It needs Linux. Open the folder in WSL, a container or a remote Linux machine.");
  const folders = (process.env.PATH ?? "").split(":");
  const safe = folders
    .filter((folder) => !roots.some((root) => isWithin(root, throughLinks(folder))))
    .join(":");
  const find = (name: string, from: string): string => {
    const program = findProgram(name, "linux", safe);
    if (!program) throw new NoSandbox(`${name} was not found. Install the package ${from}.`);
    return program;
  };
  return {
    bwrap: find("bwrap", "bubblewrap"),
    unshare: find("unshare", "util-linux"),
    nsenter: find("nsenter", "util-linux"),
  };
}

export async function openNamespaces(roots: string[], caches: string[]): Promise<Namespaces> {
  const { bwrap, unshare, nsenter } = programsFor(roots);
  const env = { PATH: "/usr/sbin:/usr/bin:/sbin:/bin:/run/current-system/sw/bin", ELECTRON_RUN_AS_NODE: "1" };
  const asRoot = ["--user", "--map-root-user"];
  const [help, trial] = await Promise.all([
    runProgram(bwrap, ["--help"], { env }),
    runProgram(unshare, [...asRoot, "/bin/sh", "-c", ":"], { env }),
  ]);
  if (trial.exit !== 0) throw new NoSandbox(`${trial.stderr.trim()}. ${NO_NAMESPACES}`);

  const scratch = mkdtempSync(join(throughLinks(tmpdir()), "tally-sandbox-"));
  for (const name of ["tmp", "empty", "caches"]) mkdirSync(join(scratch, name));
  const holder = startProgram(
    unshare,
    [
      ...[...asRoot, "/bin/sh", "-c", REMOVING_SCRATCH, "sh", scratch],
      // esbuild.js copies the script next to the bundles.
      ...[
        bwrap,
        "--dev-bind",
        "/",
        "/",
        "--unshare-net",
        "--cap-add",
        "ALL",
        process.execPath,
        join(__dirname, "holder.cjs"),
      ],
      ...[
        unshare,
        "--pid",
        "--mount",
        "--fork",
        "--kill-child",
        "/bin/sh",
        "-c",
        KEEPING,
        "sh",
        scratch,
        ...caches,
      ],
    ],
    { env, cwd: "/", stdio: ["pipe", "ignore", "pipe", "ipc"] },
  );
  let [complaint, isOpen, serial] = ["", true, 0];
  const waiting = new Map<number, (server?: Server) => void>();
  holder.stderr?.on("data", (text: Buffer) => (complaint = `${complaint}${text.toString()}`.slice(-500)));
  const ended = new Promise<void>((resolve) =>
    holder.on("error", () => resolve()).once("exit", () => resolve()),
  ).then(() => {
    isOpen = false;
    for (const settle of waiting.values()) settle();
  });
  async function close(): Promise<void> {
    isOpen = false;
    holder.stdin?.destroy();
    await ended;
  }

  const started = new Promise<number | undefined>((resolve) => {
    holder.on("message", ({ pid, id = 0 }: { pid?: number; id?: number }, server) => {
      if (pid) resolve(pid);
      waiting.get(id)?.(server as Server | undefined);
      waiting.delete(id);
    });
    void ended.then(() => resolve(undefined));
    AbortSignal.timeout(START_MS).onabort = () => resolve(undefined);
  });
  const pid = await started;
  if (!pid) {
    void close();
    throw new NoSandbox(`It did not start (${complaint.trim() || "no answer"}). ${NO_NAMESPACES}`);
  }
  const ids = ["--uid", String(process.getuid?.()), "--gid", String(process.getgid?.())];
  return {
    ...{ scratch, pid, close, isOpen: () => isOpen },
    enter: [
      nsenter,
      "--target",
      String(pid),
      "--user",
      "--mount",
      "--net",
      "--pid",
      "--preserve-credentials",
      "--",
    ],
    bubblewrap: [
      ...[bwrap, "--unshare-user", ...ids, "--cap-drop", "ALL", "--unshare-ipc"],
      // With namespaces of its own, a command could shed the mounts that hold folders in place. Bubblewrap has this from 0.8.
      ...(help.stdout.includes("--disable-userns") ? ["--disable-userns"] : []),
    ],
    caches: new Map(
      caches.map((cache, index) => [cache, join(scratch, "caches", String(index + 1), "view")]),
    ),
    listen: (host, port) =>
      new Promise((resolve) => {
        waiting.set(++serial, resolve);
        holder.send({ id: serial, host, port }, (error) => error && resolve(undefined));
      }),
    forward: (socket, host, port) =>
      void holder.send({ host, port }, socket, (error) => error && socket.destroy()),
  };
}
