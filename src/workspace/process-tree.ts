import { readdirSync, readFileSync } from "node:fs";

interface Entry {
  pid: number;
  parent: number;
  group: number;
  session: number;
}

export interface ProcessTree {
  isAlive(): boolean;
  signal(name: NodeJS.Signals): void;
}

/**
 * All that was started by `leader`, which leads a session. Its process group is not enough: `timeout` and
 * many test runners put their children in groups of their own. Only Linux lists those.
 */
export function processTree(leader: number): ProcessTree {
  if (process.platform !== "linux" || !readEntry(process.pid)) {
    return { isAlive: () => signalGroup(leader, 0), signal: (name) => void signalGroup(leader, name) };
  }
  // A session is remembered, as the parent that led to it may be the first to die.
  const sessions = new Set([leader]);
  let members: Entry[] = [];

  function findMembers(): Entry[] {
    const all = readdirSync("/proc").flatMap((name) => (/^\d+$/.test(name) && readEntry(Number(name))) || []);
    for (let known = 0; known < sessions.size;) {
      known = sessions.size;
      members = all.filter(({ session }) => sessions.has(session));
      const pids = new Set(members.map(({ pid }) => pid));
      for (const { parent, session } of all) if (pids.has(parent)) sessions.add(session);
    }
    // The number of an empty session may be given to a process that is not ours.
    for (const session of sessions) {
      if (session !== leader && !members.some((member) => member.session === session))
        sessions.delete(session);
    }
    return members;
  }

  return {
    isAlive: () =>
      members.some(({ pid, session }) => readEntry(pid)?.session === session) ||
      findMembers().length > 0 ||
      // A process that forks and exits during a scan hides its child from that scan.
      (signalGroup(leader, 0) && findMembers().length > 0),
    signal(name) {
      for (const group of new Set([leader, ...findMembers().map(({ group }) => group)]))
        signalGroup(group, name);
    },
  };
}

/** Returns nothing for a process that has ended, even if nobody has collected its exit code. */
function readEntry(pid: number): Entry | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    const [state, parent, group, session] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    if (state === "Z" || state === "X") return undefined;
    return { pid, parent: Number(parent), group: Number(group), session: Number(session) };
  } catch {
    return undefined;
  }
}

function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return group > 1 && process.kill(-group, signal);
  } catch {
    return false;
  }
}
