import { lstatSync } from "node:fs";
import { join } from "node:path";
import { linksIn } from "../permissions/paths";
import { isWithin, throughLinks } from "../workspace/workspace";
import { type Baseline, baselineOf, takeAway, type TakenAway, watchForRedirect } from "./guard";
import type { Places } from "./mounts";
import { keepRescueCopy, placesIn, type Repository, repositoryAt } from "./repository";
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
}

export interface Reactions {
  isUsers: (path: string) => boolean;
  onTakenAway(taken: TakenAway): void;
  /** A command is trying to get out, and all of them must end now. */
  onEscape(problem: string): void;
}

export function createWarden(reactions: Reactions): Warden {
  const surveyOf = createSurveyor();
  const copied = new Set<string>();
  /** One for each running command, as a run on old files has other folders than the rest. */
  const watches = new Set<{ tops: string[]; roots: string[]; absent: string[]; baseline: Baseline }>();
  const exists = (path: string): boolean => !!lstatSync(path, { throwIfNoEntry: false });

  function sweep(hasEndedAll = false): void {
    try {
      takeAwayAll();
    } catch (error) {
      if (!hasEndedAll)
        reactions.onEscape(`A protected file could not be taken away (${(error as Error).message}).`);
    }
  }

  function takeAwayAll(): void {
    for (const watch of watches) {
      const { tops, roots, absent, baseline } = watch;
      const own = surveyOf(tops).protected.filter((path) => roots.some((root) => isWithin(root, path)));
      const present = [...own, ...absent.filter(exists)];
      for (const taken of takeAway(baseline, present, reactions.isUsers)) reactions.onTakenAway(taken);
      watch.baseline = baselineOf([...new Set([...baseline.keys(), ...present])].filter(exists));
    }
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
    const watch = { tops, roots, absent, baseline: baselineOf(named.filter(exists)) };
    const stops = repositories.map(({ common }) => watchForRedirect(common, onRedirect));
    watches.add(watch);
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
        for (const stop of stops) stop();
      },
    };
  }

  return { enter, sweep };
}
