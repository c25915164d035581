import { existsSync, type Stats } from "node:fs";
import * as fs from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { isFolder } from "../workspace/files";
import { findProgram } from "../workspace/processes/environment";
import { runProgram } from "../workspace/processes/launch";
import { isWithin, throughLinks } from "../workspace/workspace";

/** A file as it was. With no `bytes`, there was none. */
export interface OldFile {
  file: string;
  bytes?: Buffer;
  mode?: number;
}

/** A place where a command sees the old files, and from which nothing that it writes reaches the user's. */
export interface OldView {
  /** Where the folder that was given is in it. */
  top: string;
  wrapper?: string[];
  /** Whether a command has written this file of the user's folder in it. */
  wasWritten(file: string): Promise<boolean>;
  discard(): Promise<void>;
}

// Runs as root of a new user namespace, and writes only in the scratch folder. The second `unshare` makes the command
// the user again. In a container the scratch folder may be on an overlay itself, which cannot take the writes.
const MOUNT = `set -e; scratch=$1 top=$2 user=$3 group=$4 unshare=$5 here=$PWD; shift 5; cd "$scratch"
while IFS= read -r name; do [ -e "old/$name" ] || mknod "old/$name" c 0 0; done <absent
over() { mount -t overlay overlay -o "lowerdir=old:real,upperdir=$1/upper,workdir=$1/work,userxattr" "$top"; }
over . 2>/dev/null || { mount -t tmpfs tmpfs memory; mkdir memory/upper memory/work; over memory; }
cd "$here"; exec "$unshare" --user --map-user="$user" --map-group="$group" -- "$@"`;
/** A cache that goes by a file's size and its time in seconds, as Python's does, must not take an old file for the new one. */
const AHEAD_S = 2;
const MOST_COPIED = 20_000;
/** Others, as Python with an editable install, may find the user's own files from a copy. */
const FINDS_OWN_CODE = /^(go|cargo|npm|pnpm|yarn|bun|npx|node)\b/;

/** Nothing if there is no sure way to run this command on the old files. */
export async function openOldView(
  top: string,
  files: OldFile[],
  command: string,
  env: NodeJS.ProcessEnv,
): Promise<OldView | undefined> {
  if (
    files.some(({ file }) => !isWithin(top, file) || file.includes("\n")) ||
    isWithin(top, throughLinks(tmpdir()))
  )
    return undefined;
  if (await leadsOut(top)) return undefined;
  const ways = [overlaid, ...(FINDS_OWN_CODE.test(command) ? [copied] : [])];
  for (const open of ways) {
    const scratch = await fs.mkdtemp(join(throughLinks(tmpdir()), "tally-old-"));
    const discard = async (): Promise<void> => {
      // The kernel leaves this folder with no permissions.
      await fs.chmod(join(scratch, "work/work"), 0o700).catch(() => undefined);
      await fs.rm(scratch, { recursive: true, force: true }).catch(() => undefined);
    };
    const view = await open(top, files, scratch, env).catch(() => undefined);
    if (view) return { ...view, discard };
    await discard();
  }
  return undefined;
}

/** Through a link to a folder elsewhere, the old code's output would land in the user's files. Packages are only read. */
async function leadsOut(top: string): Promise<boolean> {
  const entries = await fs.readdir(top, { withFileTypes: true });
  const links = entries.filter(
    (entry) => entry.isSymbolicLink() && !/^(node_modules|\.?venv)$/.test(entry.name),
  );
  return links
    .map(({ name }) => throughLinks(join(top, name)))
    .some((target) => !isWithin(top, target) && isFolder(target));
}

type Opened = Omit<OldView, "discard"> | undefined;

async function overlaid(
  top: string,
  files: OldFile[],
  scratch: string,
  env: NodeJS.ProcessEnv,
): Promise<Opened> {
  const unshare = process.platform === "linux" && findProgram("unshare");
  if (!unshare) return undefined;
  for (const name of ["old", "upper", "work", "memory"]) await fs.mkdir(join(scratch, name));
  // Mount options cannot hold every path.
  await fs.symlink(top, join(scratch, "real"));
  await putBack(top, files, join(scratch, "old"));
  const absent = files.flatMap(({ file, bytes }) => (bytes ? [] : `${relative(top, file)}\n`));
  await fs.writeFile(join(scratch, "absent"), absent.join(""));
  const ids = [process.getuid?.(), process.getgid?.()].map(String);
  const args = [
    "--user",
    "--map-root-user",
    "--mount",
    "/bin/sh",
    "-c",
    MOUNT,
    "sh",
    scratch,
    top,
    ...ids,
    unshare,
  ];
  const { exit } = await runProgram(unshare, [...args, "/bin/sh", "-c", ":"], {
    env,
    cwd: top,
    timeout: 10_000,
  });
  const wasWritten = (file: string): Promise<boolean> =>
    Promise.resolve(existsSync(join(scratch, "upper", relative(top, file))));
  return exit === 0 ? { top, wrapper: [unshare, ...args], wasWritten } : undefined;
}

async function copied(top: string, files: OldFile[], scratch: string): Promise<Opened> {
  const copy = join(scratch, "copy");
  let count = 0;
  async function filter(source: string): Promise<boolean> {
    if (source === join(top, ".git") || source === join(top, "target")) return false;
    if (++count > MOST_COPIED) throw new Error("It is too large.");
    // A relative link within the folder comes to mean the copy. Any other would lead back to the user's files.
    const target = await fs.readlink(source).catch(() => undefined);
    if (
      target !== undefined &&
      (!/^[.\w@]/.test(target) || /^\w:/.test(target) || !isWithin(top, join(dirname(source), target)))
    )
      throw new Error("It has a link that leads out of it.");
    return true;
  }
  await fs.cp(top, copy, {
    recursive: true,
    verbatimSymlinks: true,
    preserveTimestamps: true,
    filter,
    mode: fs.constants.COPYFILE_FICLONE,
  });
  await putBack(top, files, copy);
  const timeOf = (file: string): Promise<Stats | undefined> => fs.stat(file).catch(() => undefined);
  const copiedAt = Date.now();
  return {
    top: copy,
    wasWritten: async (file) => ((await timeOf(join(copy, relative(top, file))))?.mtimeMs ?? 0) >= copiedAt,
  };
}

async function putBack(top: string, files: OldFile[], into: string): Promise<void> {
  const time = Date.now() / 1000 + AHEAD_S;
  for (const { file, bytes, mode } of files) {
    const place = join(into, relative(top, file));
    await fs.rm(place, { recursive: true, force: true });
    await fs.mkdir(dirname(place), { recursive: true });
    if (!bytes) continue;
    await fs.writeFile(place, bytes, { mode });
    await fs.utimes(place, time, time);
  }
}
