import { randomUUID } from "node:crypto";
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { utimes } from "node:fs/promises";
import { basename, join } from "node:path";
import { linksIn } from "../permissions/paths";
import { makeTallyHome, tallyHome } from "../workspace/home";
import { isWithin, throughLinks } from "../workspace/workspace";
import {
  type Baseline,
  baselineOf,
  dropEditorFolder,
  takeAway,
  type TakenAway,
  watchForRedirect,
} from "./guard";
import type { Places } from "./mounts";
import { placesIn, type Repository, repositoryAt } from "./repository";
import { keepRescueCopy } from "./rescue";
import { createSurveyor, type Survey } from "./survey";

/** Keeps the workspace's protected files and git's history from a chat's sandboxed commands. */
export interface Warden {
  /** Before a command. `leave` is for when all of it has ended. */
  enter(
    roots: string[],
    alsoProtected: string[],
    signal: AbortSignal,
  ): Promise<{
    repositories: Repository[];
    survey: Survey;
    places: Omit<Places, "standIns">;
    leave: () => void;
  }>;
  /** Takes away the protected files that running commands have created. */
  sweep(hasEndedAll?: boolean): void;
  /** To be called often, so that after a crash it is known until when commands ran. */
  noteAlive(): void;
}

export interface Reactions {
  isUsers: (path: string) => boolean;
  onTakenAway(taken: TakenAway): void;
  /** A command is trying to get out, and all of them must end now. */
  onEscape(problem: string): void;
}

/** One for each running command, as a run on old files has other folders than the rest. */
interface Watch {
  tops: string[];
  roots: string[];
  absent: string[];
  baseline: Baseline;
}

const exists = (path: string): boolean => !!lstatSync(path, { throwIfNoEntry: false });
/** Each watch is noted here while it lasts, under its process's id. A note's time says when that was last alive. */
const notesFolder = (): string => join(tallyHome(), "sandboxed");
const ALIVE_MARGIN_MS = 2000;

function sweepOne(watch: Watch, survey: Survey, isUsers: Reactions["isUsers"]): TakenAway[] {
  const { roots, absent, baseline } = watch;
  const present = [
    ...survey.protected.filter((path) => roots.some((root) => isWithin(root, path))),
    ...absent.filter(exists),
  ];
  const taken = takeAway(baseline, present, isUsers);
  // A new repository is looked at again each time, as the command can still write its settings.
  const spared = present.filter((path) => basename(path) !== ".git" || isUsers(path));
  watch.baseline = baselineOf([...baseline.map(({ path }) => path), ...spared]);
  return taken;
}

/** Takes away what commands had created when their Tally was killed. */
export function sweepAfterCrashes(): TakenAway[] {
  return readdirSync(notesFolder()).flatMap((name) => {
    const note = join(notesFolder(), name);
    if (existsSync(`/proc/${parseInt(name)}`)) return [];
    try {
      const [watch, { mtimeMs }] = [JSON.parse(readFileSync(note, "utf8")) as Watch, statSync(note)];
      const isLater = (path: string): boolean =>
        (lstatSync(path, { throwIfNoEntry: false })?.ctimeMs ?? Infinity) > mtimeMs + ALIVE_MARGIN_MS;
      const taken = sweepOne(watch, createSurveyor()(watch.tops), isLater);
      for (const root of watch.roots) dropEditorFolder(root);
      return taken;
    } finally {
      rmSync(note, { force: true });
    }
  });
}

export function createWarden(reactions: Reactions): Warden {
  const surveyOf = createSurveyor();
  const copied = new Set<string>();
  /** With each one's note. */
  const watches = new Map<Watch, string>();

  function sweep(hasEndedAll = false): void {
    try {
      for (const [watch, note] of watches) {
        const count = watch.baseline.length;
        for (const taken of sweepOne(watch, surveyOf(watch.tops), reactions.isUsers))
          reactions.onTakenAway(taken);
        if (watch.baseline.length !== count) writeFileSync(note, JSON.stringify(watch));
      }
    } catch (error) {
      if (!hasEndedAll)
        reactions.onEscape(`A protected file could not be taken away (${(error as Error).message}).`);
    }
  }

  function noteAlive(): void {
    for (const note of watches.values()) void utimes(note, new Date(), new Date()).catch(() => undefined);
  }

  function onRedirect(): void {
    sweep();
    reactions.onEscape("A sandboxed command tried to give git other settings.");
  }

  async function enter(
    roots: string[],
    alsoProtected: string[],
    signal: AbortSignal,
  ): ReturnType<Warden["enter"]> {
    sweep();
    const repositories = roots.flatMap((root) => repositoryAt(root) ?? []);
    for (const repository of repositories.filter(({ top }) => !copied.has(top))) {
      await keepRescueCopy(repository, signal);
      copied.add(repository.top);
    }
    const tops = [...roots, ...repositories.map(({ top }) => top)];
    const survey = surveyOf(tops);
    const git = repositories.map(placesIn);
    const writable = [...new Set([...roots, ...git.flatMap((each) => each.writable)])];
    const isWritable = (path: string): boolean => writable.some((folder) => isWithin(folder, path));

    const named = [...survey.protected, ...alsoProtected, ...git.flatMap((each) => each.readOnly)].filter(
      isWritable,
    );
    // A hook or a settings file is often a link to a file among the sources.
    const linked = named
      .filter((path) => !writable.includes(path))
      .flatMap((path) => [path, ...linksIn(path)]);
    const readOnly = [...new Set(linked.map(throughLinks))].filter(
      (path) => isWritable(path) && !writable.includes(path) && exists(path),
    );
    const absent = [...alsoProtected, ...git.flatMap((each) => each.absent)].filter(
      (path) => isWritable(path) && !exists(path),
    );
    const watch = { tops, roots, absent, baseline: baselineOf(named) };
    const note = join(notesFolder(), `${process.pid}-${randomUUID()}.json`);
    mkdirSync(join(makeTallyHome(), "sandboxed"), { recursive: true });
    writeFileSync(note, JSON.stringify(watch));
    const stops = repositories.map(({ common }) => watchForRedirect(common, onRedirect));
    watches.set(watch, note);
    return {
      ...{ repositories, survey },
      places: {
        writable,
        readOnly: [...tops.filter((top) => !isWritable(top)), ...readOnly],
        pinned: git.flatMap((each) => each.pinned),
        hidden: survey.closed,
        settings: repositories.map(({ common }) => join(common, "config")),
      },
      leave() {
        watches.delete(watch);
        rmSync(note, { force: true });
        for (const stop of stops) stop();
      },
    };
  }

  return { enter, sweep, noteAlive };
}
