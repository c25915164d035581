import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { textIn } from "../checks/discovery";
import { belongsToTests } from "../proof/file-kinds";
import { isFile } from "../workspace/files";
import { runGit } from "../workspace/git";
import { isWithin } from "../workspace/workspace";
import { withoutCredentials } from "./credentials";
import type { Repository } from "./repository";

/** A file that a command finds in the place of a secret. */
export interface StandIn {
  file: string;
  source: string;
}

const STAND_IN = "# Tally's sandbox hides this file.\n";
const MOST_HASHED_BYTES = 1024 * 1024;

/**
 * What takes each secret's place for one command. Git must not take a stand-in for a change, so a line that runs git sees
 * what is committed, which it could read anyway, and cannot open what git would add. Tests see their own committed keys.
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
  const doubtful = files.filter((file) => runsGit || belongsToTests(file));
  const known = new Map(
    (await Promise.all(repositories.map((each) => knownToGit(each, doubtful, signal)))).flat(),
  );
  return files.flatMap((file, index) => {
    const { isCommitted, path = "" } = known.get(file) ?? {};
    if (isCommitted && (runsGit || belongsToTests(path))) return [];
    if (runsGit && path) return { file, source: "/dev/null" };
    const source = join(folder, String(index));
    mkdirSync(dirname(source), { recursive: true });
    writeFileSync(source, STAND_IN);
    // From these times, a read or a write shows.
    utimesSync(source, 0, 1);
    return { file, source };
  });
}

export function useOf({ source }: StandIn): "read" | "written" | undefined {
  const stats = source === "/dev/null" ? undefined : statSync(source, { throwIfNoEntry: false });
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
