import { createHash } from "node:crypto";
import { readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { belongsToTests } from "../proof/file-kinds";
import { isFile, textIn } from "../workspace/files";
import { runGit } from "../workspace/git";
import { isWithin } from "../workspace/workspace";
import { withoutCredentials } from "./credentials";
import type { Repository } from "./repository";

/** A file that a command finds in the place of a secret. */
export interface StandIn {
  file: string;
  source: string;
  /** It cannot be written, and if it is a file, not read either. */
  isClosed?: boolean;
}

const STAND_IN = "# Tally's sandbox hides this file.\n";
const MOST_HASHED_BYTES = 1024 * 1024;

/** Where a project commits one of these, it holds settings that its tools need. */
const SHARED_SETTINGS = /^\.(env\..+|envrc|npmrc|mcp\.json)$/;

/**
 * What takes each secret's place for one command. Git must never commit a stand-in, so a secret that it does not ignore cannot
 * be opened at all. What is committed could be read from the history anyway, so git and the tests see that as it is.
 */
export async function hideSecrets(
  secrets: string[],
  { repositories, runsGit, folder }: { repositories: Repository[]; runsGit: boolean; folder: string },
  signal: AbortSignal,
): Promise<StandIn[]> {
  // Most projects keep only settings in this one.
  const holdsNone = (file: string): boolean =>
    basename(file) === ".npmrc" && withoutCredentials(textIn(file)) === textIn(file);
  const files = secrets.filter((file) => isFile(file) && !holdsNone(file));

  const known = new Map(
    (await Promise.all(repositories.map((each) => knownToGit(each, files, signal)))).flat(),
  );
  return files.flatMap((file, index) => {
    const { isCommitted, path = "" } = known.get(file) ?? {};
    if (isCommitted && (runsGit || belongsToTests(path) || SHARED_SETTINGS.test(basename(file)))) return [];
    if (path) return { file, source: "/dev/null", isClosed: true };
    const source = join(folder, String(index));
    writeFileSync(source, STAND_IN);
    // From these times, a read or a write shows.
    utimesSync(source, 0, 1);
    return { file, source };
  });
}

export function useOf({ source, isClosed }: StandIn): "read" | "written" | undefined {
  const stats = isClosed ? undefined : statSync(source, { throwIfNoEntry: false });
  return !stats ? undefined : stats.mtimeMs !== 1000 ? "written" : stats.atimeMs > 0 ? "read" : undefined;
}

/** Those that git does not ignore. A command can put any name in the index, but not the hash of what it cannot read. */
async function knownToGit(
  { top }: Repository,
  files: string[],
  signal: AbortSignal,
): Promise<[string, { path: string; isCommitted: boolean }][]> {
  const paths = files.filter((file) => isWithin(top, file)).map((file) => `:(literal)${relative(top, file)}`);
  const args = ["ls-files", "-z", "--stage", "--others", "--exclude-standard", "--", ...paths];
  const listed = paths.length > 0 ? await runGit(top, args, signal).catch(() => "") : "";
  return listed
    .split("\0")
    .filter(Boolean)
    .map((entry) => {
      const [, hash, path = entry] = /^\d{6} (\w+) \d\t(.*)/s.exec(entry) ?? [];
      const file = join(top, path);
      return [file, { path, isCommitted: !!hash && hash === blobHash(file, hash.length) }];
    });
}

function blobHash(file: string, length: number): string | undefined {
  if (!isFile(file) || statSync(file).size > MOST_HASHED_BYTES) return undefined;
  const bytes = readFileSync(file);
  return createHash(length === 40 ? "sha1" : "sha256")
    .update(`blob ${bytes.length}\0`)
    .update(bytes)
    .digest("hex");
}
