import { existsSync } from "node:fs";
import { join } from "node:path";
import { runGit } from "../workspace/git";
import { look } from "./entries";
import { include, type Pace, type Tree } from "./tree";

/** What a repository did since it was last asked. */
export interface GitNews {
  /** Its index or its HEAD was written. */
  wasTouched: boolean;
  /** The files that differ between the commit that it was on and one that it has moved to. */
  moved: Set<string>;
  /** Why git could not be asked. */
  problem?: string;
}

interface Known {
  gitFolder: string;
  indexStamp?: string;
  headStamp?: string;
  head?: string;
}

const MOST_STEPS = 100;
/** A git that keeps failing is asked again only when it has written something. */
const MOST_RETRIES = 3;

/** Returns the function that gives each tracked file an entry. It starts git only when git has written something. */
export function followRepositories(
  tree: Tree,
  isOwn: (file: string) => boolean,
  signal: AbortSignal,
): (tops: Iterable<string>, pace: Pace) => Promise<GitNews> {
  const known = new Map<string, Known>();
  let failures = 0;
  const git = (top: string, ...args: string[]): Promise<string> => runGit(top, args, signal);

  async function includeTracked(top: string, pace: Pace): Promise<void> {
    const names = await git(top, "ls-files", "-z");
    for (let start = 0, end; (end = names.indexOf("\0", start)) !== -1; start = end + 1) {
      if (pace.isDue()) await pace.pause();
      const file = join(top, names.slice(start, end));
      if (!isOwn(file)) include(tree, file, "tracked", "unwatched");
    }
  }

  /** A commit moves HEAD too, but changes no file. */
  async function filesMoved(top: string, from: string, to: string): Promise<string[]> {
    const log = await git(top, "reflog", `-${MOST_STEPS}`, "--no-show-signature", "--format=%H %gs");
    const steps = log.split("\n");
    const since = steps.findIndex((step) => step.startsWith(from));
    if (since > 0 && steps.slice(0, since).every((step) => /^\w+ commit\b/.test(step))) return [];
    const names = await git(top, "diff-tree", "-r", "-z", "--name-only", from, to);
    return names.split("\0").flatMap((name) => (name ? join(top, name) : []));
  }

  async function follow(top: string, pace: Pace, news: GitNews): Promise<void> {
    let repository = known.get(top);
    if (!repository) {
      // Until git names the folder, as it must for a linked worktree, the usual place stands in.
      known.set(top, (repository = { gitFolder: join(top, ".git") }));
      repository.gitFolder = (await git(top, "rev-parse", "--absolute-git-dir")).trim();
    }
    const indexStamp = stampIn(repository.gitFolder, "index");
    const headStamp = stampIn(repository.gitFolder, "HEAD", "logs/HEAD") + indexStamp;
    if (headStamp === repository.headStamp) return;
    const old = { ...repository };
    Object.assign(repository, { indexStamp, headStamp });
    news.wasTouched = true;
    if (indexStamp !== old.indexStamp) await includeTracked(top, pace);
    // There is none before the first commit.
    const head = await git(top, "rev-parse", "--verify", "HEAD").catch(() => undefined);
    repository.head = head?.trim();
    if (old.head && repository.head && old.head !== repository.head)
      for (const file of await filesMoved(top, old.head, repository.head)) news.moved.add(file);
  }

  return async (tops, pace) => {
    const news: GitNews = { wasTouched: false, moved: new Set() };
    for (const top of tops) {
      if (!existsSync(join(top, ".git"))) news.wasTouched ||= known.delete(top);
      else
        await follow(top, pace, news).catch((error: Error) => {
          news.problem = error.message;
          if (++failures <= MOST_RETRIES) known.delete(top);
        });
      signal.throwIfAborted();
    }
    return news;
  };
}

/** Git replaces these files or adds to them, so their stamps never stay the same through a write. */
function stampIn(gitFolder: string, ...names: string[]): string {
  return names
    .map((name) => look(join(gitFolder, name)))
    .map((stats) => typeof stats === "object" && `${stats.ctimeMs} ${stats.size} ${stats.ino}`)
    .join();
}
