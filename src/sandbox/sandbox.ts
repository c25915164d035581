import { quote } from "../text/quote";
import { abbreviateHome } from "../workspace/workspace";
import { confine, type Confinement, type Owner, type Request, type Shared } from "./confinement";
import { describeTaken } from "./guard";
import { surveyMachine } from "./machine";
import { openNamespaces } from "./namespaces";
import { linkPorts } from "./ports";
import { createWarden } from "./warden";
import { type Answers, createWishes, type Wishes } from "./wishes";

/** One chat's. Nothing is started before its first command. */
export interface Sandbox {
  confine(request: Request): Promise<Confinement>;
  answers: Answers;
  /** Takes away the protected files that its jobs have created. */
  sweep(): void;
  close(): Promise<void>;
}

type Opened = Pick<Shared, "namespaces" | "machine" | "ports">;

const SYNC_MS = 250;

export function createSandbox(owner: Owner): Sandbox {
  const running = new Set<Wishes>();
  const answers: Answers = new Map();
  let opening: Promise<Opened> | undefined;
  let timer: NodeJS.Timeout | undefined;
  const opened = async (): Promise<Partial<Opened>> => (await opening?.catch(() => undefined)) ?? {};
  const warden = createWarden({
    isUsers: (path) => owner.isUsers(path),
    onTakenAway(taken) {
      for (const { seen } of running)
        seen.add(`creating the protected ${quote(abbreviateHome(taken.path))}, which was taken away`);
      owner.warn(describeTaken(taken));
    },
    onEscape(problem) {
      owner.warn(`${problem} All sandboxed commands were ended.`);
      void close();
    },
  });

  async function open(roots: string[]): Promise<Opened> {
    const awaited = opening;
    const known = await opened();
    // Another command may have begun to open them in the meantime.
    if (opening && (opening !== awaited || known.namespaces?.isOpen())) return opening;
    known.ports?.close();
    const machine = surveyMachine();
    const onTaken = (port: number): void =>
      owner.warn(`Port ${port} is in use, so your browser cannot reach the sandboxed server on it.`);
    // Which command made such a connection is not known. It is most likely the newest.
    const admit = async (host: string): Promise<boolean> => !!(await [...running].at(-1)?.admit(host));
    return (opening = openNamespaces(roots, machine.caches).then((namespaces) => ({
      namespaces,
      machine,
      ports: linkPorts(namespaces, admit, onTaken),
    })));
  }

  async function close(): Promise<void> {
    const { namespaces, ports } = await opened();
    ports?.close();
    await namespaces?.close();
    warden.sweep(true);
  }

  async function enter(request: Request, undo: (() => void)[]): Promise<Confinement> {
    const shared = { ...(await open(request.roots)), owner, warden, isIdle: running.size === 0 };
    const wishes = createWishes(answers, request.allowed, request.ask?.bind(request));
    const confinement = await confine(request, wishes, shared, undo);
    running.add(wishes);
    timer ??= setInterval(() => {
      warden.noteAlive();
      void opened().then(({ ports }) => ports?.sync());
    }, SYNC_MS).unref();
    undo.push(() => {
      running.delete(wishes);
      if (running.size > 0) return;
      clearInterval(timer);
      timer = undefined;
      shared.ports.rest();
    });
    return confinement;
  }

  return {
    ...{ answers, close, sweep: () => warden.sweep() },
    confine(request) {
      const undo: (() => void)[] = [];
      return enter(request, undo).catch((error: unknown) => {
        for (const step of undo.toReversed()) step();
        throw error;
      });
    },
  };
}
