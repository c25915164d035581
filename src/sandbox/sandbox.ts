import { existsSync, lstatSync, rmSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import type { Rule } from "../permissions/remembered";
import { quote } from "../text/quote";
import type { Keys } from "../transcript/secrets";
import { abbreviateHome, displayPath, isWithin, throughLinks } from "../workspace/workspace";
import { confinedEnvironment } from "./credentials";
import { holdEditorFolder } from "./guard";
import { type Machine, surveyMachine } from "./machine";
import { dependenciesOf, mountsFor } from "./mounts";
import { type Namespaces, openNamespaces } from "./namespaces";
import { linkPorts, type Ports } from "./ports";
import { createProxy } from "./proxy";
import { hideSecrets, useOf } from "./secrets";
import { refusalsIn } from "./signs";
import { createWarden } from "./warden";

/** What the sandbox needs to know of its chat. */
export interface Owner {
  keys: Pick<Keys, "find">;
  /** Whether a sandboxed command made the file that was created at this time. It need not be hidden from them. */
  wasMadeInside(ms: number): boolean;
  /** Whether the user, or a call that the user approved, is known to have written this. */
  isUsers(path: string): boolean;
  warn(message: string): void;
}

/** A host, or a secret file of the workspace. */
export type Wish = Pick<Rule, "prefix"> & { effect: "connect" | "secret" };

export interface Request {
  roots: [string, ...string[]];
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** What the user has allowed for good. */
  allowed: Rule[];
  signal: AbortSignal;
  runsGit?: boolean;
  /** More places that may be read, and more that may not be written. */
  readable?: string[];
  protected?: string[];
  /** A program that changes the view of the files first. */
  within?: string[];
  /** Missing when there is nobody to ask. */
  ask?(wish: Wish): Promise<boolean>;
}

/** What the sandbox kept from a command. */
export interface Blocks {
  /** In words. Tally saw these happen; the others are only what the output suggests. */
  seen: string[];
  suggested: string[];
  /** The secret files that it read a stand-in for. */
  secrets: string[];
  /** The hosts that it was refused because no call was there to ask. */
  unasked: Wish[];
}

/** One command's stay in the sandbox. */
export interface Confinement {
  wrapper: string[];
  env: NodeJS.ProcessEnv;
  /** The process that adopts its orphans. */
  adopter: number;
  /** Those since the last call. Once its call is over, it has nobody to ask. */
  blocks(output: string): Promise<Blocks>;
  /** Takes away the protected files that it has created. */
  sweep(): void;
  /** All that it started has ended. */
  release(): void;
}

export interface Sandbox {
  confine(request: Request): Promise<Confinement>;
  /** For the rest of the chat. */
  allow(wish: Wish): void;
  close(): Promise<void>;
}

interface Stay extends Pick<Request, "ask" | "allowed"> {
  seen: Set<string>;
  unasked: Wish[];
  answers: Map<string, Promise<boolean>>;
}

const SYNC_MS = 250;

/** Nothing is started before the first command. */
export function createSandbox(owner: Owner): Sandbox {
  const stays = new Set<Stay>();
  const granted: Wish[] = [];
  let opening: Promise<{ namespaces: Namespaces; machine: Machine; ports: Ports }> | undefined;
  let timer: NodeJS.Timeout | undefined;
  let serial = 0;
  const warden = createWarden({
    isUsers: (path) => owner.isUsers(path),
    onTakenAway({ path, movedTo }) {
      for (const stay of stays)
        stay.seen.add(`creating the protected ${quote(abbreviateHome(path))}, which was taken away`);
      owner.warn(
        `${path} appeared while a sandboxed command ran, and such a command may not create it. It was moved to ${movedTo}.`,
      );
    },
    onEscape(problem) {
      owner.warn(`${problem} All sandboxed commands were ended.`);
      void opening?.then(({ namespaces }) => namespaces.close()).then(() => warden.sweep(true));
    },
  });

  const isAllowed = ({ allowed }: Pick<Stay, "allowed">, wish: Wish): boolean =>
    [...granted, ...allowed].some(({ effect, prefix }) => effect === wish.effect && prefix === wish.prefix);

  async function admit(stay: Stay | undefined, host: string): Promise<boolean> {
    const wish: Wish = { effect: "connect", prefix: host };
    if (!stay || isAllowed(stay, wish)) return !!stay;
    if (!stay.ask && !stay.answers.has(host)) stay.unasked.push(wish);
    const answer = stay.answers.get(host) ?? stay.ask?.(wish) ?? Promise.resolve(false);
    stay.answers.set(host, answer);
    if (!(await answer)) stay.seen.add(`the host ${quote(host)}`);
    return answer;
  }

  async function open(roots: string[]): Promise<Awaited<NonNullable<typeof opening>>> {
    const known = await opening?.catch(() => undefined);
    if (known?.namespaces.isOpen()) return known;
    known?.ports.close();
    const machine = surveyMachine();
    return (opening = openNamespaces(roots, machine.caches).then((namespaces) => {
      const taken = (port: number): void =>
        owner.warn(`Port ${port} is in use, so your browser cannot reach the sandboxed server on it.`);
      // Which command made such a connection is not known. It is most likely the newest.
      return {
        namespaces,
        machine,
        ports: linkPorts(namespaces, (host) => admit([...stays].at(-1), host), taken),
      };
    }));
  }

  async function close(): Promise<void> {
    const { namespaces, ports } = (await opening?.catch(() => undefined)) ?? {};
    ports?.close();
    await namespaces?.close();
    warden.sweep();
  }

  async function confine(request: Request, undo: (() => void)[]): Promise<Confinement> {
    const { roots, signal, runsGit = false } = request;
    const { namespaces, machine, ports } = await open(roots);
    const server = await ports.listenInside();
    const syncing = ports.sync(stays.size === 0);
    if (!server) throw new Error("The sandbox has closed.");
    const stay: Stay = {
      ask: request.ask?.bind(request),
      allowed: request.allowed,
      seen: new Set(),
      unasked: [],
      answers: new Map(),
    };
    const [proxy, { port }] = [createProxy((host) => admit(stay, host)), server.address() as AddressInfo];
    server.on("connection", (socket) => proxy.emit("connection", socket)).unref();
    undo.push(() => server.close(), ...roots.map(holdEditorFolder));

    const { repositories, survey, places, leave } = await warden.enter(
      roots,
      request.protected ?? [],
      signal,
    );
    undo.push(leave, () => stays.delete(stay));
    const nameOf = (file: string): string => displayPath({ roots, trusted: true }, file);
    const mayRead = (file: string): boolean => isAllowed(stay, { effect: "secret", prefix: nameOf(file) });
    const isForeign = (file: string): boolean =>
      !owner.wasMadeInside(lstatSync(file, { throwIfNoEntry: false })?.birthtimeMs ?? 0);
    const secrets = survey.secrets.filter((file) => !mayRead(file) && isForeign(file));
    const hidden = [...places.hidden, ...survey.sockets.filter(isForeign)];
    const targets = new Map(secrets.map((file) => [throughLinks(file), file]));
    const inView = [...targets.keys()].filter((file) =>
      [...roots, ...repositories.map(({ top }) => top)].some((top) => isWithin(top, file)),
    );
    const folder = join(namespaces.scratch, `stand-ins-${++serial}`);
    undo.push(() => rmSync(folder, { recursive: true, force: true }));
    const standIns = await hideSecrets(inView, { repositories, runsGit, folder }, signal);
    const readable = [
      ...roots.flatMap(dependenciesOf),
      ...(request.readable ?? []).filter((path) => existsSync(path)),
    ];
    const mounts = mountsFor(
      { ...places, readOnly: [...places.readOnly, ...readable], hidden, standIns },
      machine,
      namespaces,
    );
    await syncing;
    stays.add(stay);
    timer ??= setInterval(() => void opening?.then((each) => each.ports.sync()), SYNC_MS).unref();

    let unreported = standIns;
    function noteStandIns(): string[] {
      const used = unreported.filter(useOf);
      unreported = unreported.filter((each) => !used.includes(each));
      const named = (use: string): string[] =>
        used.flatMap((each) => (useOf(each) === use ? nameOf(targets.get(each.file) ?? each.file) : []));
      for (const name of named("written")) stay.seen.add(`a write to the secret ${quote(name)}`);
      return named("read");
    }
    const read: string[] = [];
    let isReleased = false;
    return {
      wrapper: [
        ...namespaces.enter,
        ...(request.within ?? []),
        ...namespaces.bubblewrap,
        ...mounts.args,
        "--chdir",
        request.cwd,
        "--",
      ],
      env: confinedEnvironment(request.env, owner.keys, port),
      adopter: namespaces.pid,
      sweep: () => (isReleased ? undefined : warden.sweep()),
      async blocks(output) {
        await Promise.all(stay.answers.values());
        stay.ask = undefined;
        if (!isReleased) {
          read.push(...noteStandIns());
          // What it has left running may be what the user opens next.
          void ports.sync();
        }
        const unreadable = standIns.filter(
          ({ source, file }) => source === "/dev/null" && output.includes(nameOf(file)),
        );
        const seen = [...stay.seen];
        stay.seen.clear();
        return {
          seen,
          unasked: stay.unasked.splice(0),
          suggested: refusalsIn(output, (path) => mounts.shows(path)),
          secrets: [...read.splice(0), ...unreadable.map(({ file }) => nameOf(file))],
        };
      },
      release() {
        if (isReleased) return;
        isReleased = true;
        read.push(...noteStandIns());
        warden.sweep();
        for (const step of undo.toReversed()) step();
        if (stays.size > 0) return;
        clearInterval(timer);
        timer = undefined;
        ports.rest();
      },
    };
  }

  return {
    close,
    allow: (wish) => void granted.push(wish),
    confine(request) {
      const undo: (() => void)[] = [];
      return confine(request, undo).catch((error: unknown) => {
        for (const step of undo.toReversed()) step();
        throw error;
      });
    },
  };
}
