import { existsSync, mkdtempSync, rmSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import type { Rule } from "../permissions/remembered";
import { quote } from "../text/quote";
import type { Keys } from "../transcript/secrets";
import { displayPath, isWithin, throughLinks } from "../workspace/workspace";
import { confinedEnvironment } from "./credentials";
import { holdEditorFolder, standInForEditorFolder } from "./guard";
import type { Machine } from "./machine";
import { dependenciesOf, mountsFor } from "./mounts";
import type { Namespaces } from "./namespaces";
import type { Ports } from "./ports";
import { createProxy } from "./proxy";
import { hideSecrets, useOf } from "./secrets";
import { refusalsIn } from "./signs";
import type { Warden } from "./warden";
import type { Wish, Wishes } from "./wishes";

/** What the sandbox needs to know of its chat. */
export interface Owner {
  keys: Pick<Keys, "find">;
  /** Whether a sandboxed command made this file and last changed it. It need not be hidden from them. */
  wasMadeInside(file: string): boolean;
  /** Whether the user, or a call that the user approved, is known to have written this. */
  isUsers(path: string): boolean;
  warn(message: string): void;
}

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
  /** What was kept from it since this was last asked. From then on, the command puts no question to the user. */
  blocks(output: string): Promise<Blocks>;
  /** Takes away the protected files that it has created. */
  sweep(): void;
  /** All that it started has ended. */
  release(): void;
}

/** What a chat's commands share. */
export interface Shared {
  owner: Owner;
  namespaces: Namespaces;
  machine: Machine;
  ports: Ports;
  warden: Warden;
  /** No other command is running. */
  isIdle: boolean;
}

/** Adds to `undo` all that must be done once the command has ended, or if this fails. */
export async function confine(
  request: Request,
  wishes: Wishes,
  { owner, namespaces, machine, ports, warden, isIdle }: Shared,
  undo: (() => void)[],
): Promise<Confinement> {
  const { roots, signal, runsGit = false } = request;
  const server = await ports.listenInside();
  if (!server) throw new Error("The sandbox has closed.");
  const syncing = ports.sync(isIdle);
  const proxy = createProxy(wishes.admit);
  server.on("connection", (socket) => proxy.emit("connection", socket)).unref();
  const folder = mkdtempSync(join(namespaces.scratch, "stand-ins-"));
  undo.push(
    () => server.close(),
    () => rmSync(folder, { recursive: true, force: true }),
    ...roots.map(holdEditorFolder),
  );

  const { repositories, survey, places, leave } = await warden.enter(roots, request.protected ?? [], signal);
  undo.push(leave);
  const nameOf = (file: string): string => displayPath({ roots, trusted: true }, file);
  const isForeign = (file: string): boolean => !owner.wasMadeInside(file);
  const secrets = survey.secrets.filter(
    (file) => !wishes.answerTo({ effect: "secret", prefix: nameOf(file) }) && isForeign(file),
  );
  const names = new Map(secrets.map((file) => [throughLinks(file), nameOf(file)]));
  const tops = [...roots, ...repositories.map(({ top }) => top)];
  const inView = [...names.keys()].filter((file) => tops.some((top) => isWithin(top, file)));
  const standIns = await hideSecrets(inView, { repositories, runsGit, folder }, signal);
  const readable = [
    ...roots.flatMap(dependenciesOf),
    ...(request.readable ?? []).filter((path) => existsSync(path)),
  ];
  const mounts = mountsFor(
    {
      ...places,
      readOnly: [...places.readOnly, ...readable],
      hidden: [...places.hidden, ...survey.sockets.filter(isForeign)],
      standIns: [...standIns, ...roots.flatMap((root) => standInForEditorFolder(root, folder))],
    },
    machine,
    namespaces,
  );
  const env = confinedEnvironment(request.env, owner.keys, (server.address() as AddressInfo).port);
  const view = {
    shows: mounts.shows,
    variablesLeftOut: Object.keys(request.env).filter((name) => !(name in env)),
  };
  await syncing;

  const [unused, read] = [new Set(standIns), [] as string[]];
  let isReleased = false;
  function noteStandIns(): void {
    for (const standIn of unused) {
      const [use, name = ""] = [useOf(standIn), names.get(standIn.file)];
      if (use) unused.delete(standIn);
      if (use === "read") read.push(name);
      if (use === "written") wishes.seen.add(`a write to the secret ${quote(name)}`);
    }
  }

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
    env,
    adopter: namespaces.pid,
    sweep: () => (isReleased ? undefined : warden.sweep()),
    async blocks(output) {
      const unasked = await wishes.settle();
      if (!isReleased) {
        noteStandIns();
        // What it has left running may be what the user opens next.
        void ports.sync();
      }
      const unreadable = standIns.flatMap(({ isClosed, file }) => (isClosed && names.get(file)) || []);
      const seen = [...wishes.seen];
      wishes.seen.clear();
      const secrets = [...read.splice(0), ...unreadable.filter((name) => output.includes(name))];
      return { seen, unasked, secrets, suggested: refusalsIn(output, view) };
    },
    release() {
      if (isReleased) return;
      isReleased = true;
      noteStandIns();
      warden.sweep();
      for (const step of undo.toReversed()) step();
    },
  };
}
