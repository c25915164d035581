import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { shortHash } from "../text/hash";
import { isFolder, textIn } from "../workspace/files";
import { tallyHome } from "../workspace/home";
import { ancestorsOf, isWithin, throughLinks } from "../workspace/workspace";
import { withoutCredentials } from "./credentials";
import { installationOf, type Machine, SYSTEM_SECRETS } from "./machine";
import type { Namespaces } from "./namespaces";
import type { StandIn } from "./secrets";

/** What one command gets of the user's files. Where places nest, the innermost decides. */
export interface Places {
  writable: string[];
  readOnly: string[];
  /** Folders that can be written, and not renamed or removed. Those above a guarded place need not be listed. */
  pinned: string[];
  hidden: string[];
  standIns: StandIn[];
  /** Files of settings, of which it gets a copy with no credentials. */
  settings: string[];
}

type Mount = [option: "--bind" | "--ro-bind", source: string, target: string];

/** The arguments for bubblewrap that make the command's file system, and the test of whether a file of the user's is in it. */
export function mountsFor(
  places: Places,
  machine: Machine,
  { scratch, caches }: Namespaces,
): { args: string[]; shows: (path: string) => boolean } {
  const empty = join(scratch, "empty");
  const isWritable = (path: string): boolean => places.writable.some((folder) => isWithin(folder, path));
  const same =
    (option: Mount[0]) =>
    (path: string): Mount => [option, path, path];
  const shown: Mount[] = [
    ...[...machine.system, ...machine.toolchains].filter((path) => !isWritable(path)).map(same("--ro-bind")),
    ...places.writable.map(same("--bind")),
    ...places.readOnly.filter((path) => existsSync(path)).map(same("--ro-bind")),
    ...[...caches].flatMap(([cache, view]): Mount[] => (isWritable(cache) ? [] : [["--bind", view, cache]])),
  ];
  const shows = (path: string): boolean => shown.some(([, , target]) => isWithin(target, path));
  const own = machine.private
    .filter((path) => !caches.has(path) && !isWritable(path))
    .map((path): Mount => {
      const source = join(scratch, "private", shortHash(path));
      mkdirSync(source, { recursive: true });
      return ["--bind", source, path];
    });
  const hidden = [...places.hidden, ...SYSTEM_SECRETS, tallyHome(), scratch, ...socketsInUse()]
    .filter((path) => existsSync(path))
    .map(throughLinks)
    .filter(shows);
  const covers: Mount[] = [
    ...[...machine.settings, ...places.settings].flatMap((file) => cleanCopyOf(file, scratch, shows(file))),
    ...hidden.map((path): Mount => ["--ro-bind", isFolder(path) ? empty : "/dev/null", path]),
    ...places.standIns.map(({ source, file, isClosed }): Mount => [
      isClosed ? "--ro-bind" : "--bind",
      source,
      file,
    ]),
  ];

  // A folder that is a mount point cannot be renamed, even once another mount has covered it. Covered, it is no border
  // either, so files can still be moved into it.
  const guarded = [...places.readOnly, ...covers.map(([, , target]) => target)].filter(isWritable);
  const pinned = [...new Set([...places.pinned, ...guarded.flatMap(ancestorsOf)])].filter(
    (folder) => isWritable(folder) && !places.writable.includes(folder),
  );
  const pins = [
    ...places.writable.map(same("--bind")),
    ...pinned.sort((a, b) => b.length - a.length).map((folder): Mount => ["--ro-bind", empty, folder]),
  ];
  const ordered = [...own, ...shown, ...covers].sort((a, b) => a[2].length - b[2].length);
  return {
    shows,
    args: [
      ...[
        "--dev",
        "/dev",
        "--proc",
        "/proc",
        "--bind",
        join(scratch, "tmp"),
        "/tmp",
        "--symlink",
        "../tmp",
        "/var/tmp",
      ],
      ...machine.links.flatMap(([path, target]) => ["--symlink", target, path]),
      ...["--tmpfs", machine.home],
      ...[...pins, ...ordered].flat(),
      // Or a write outside the workspace would seem to work.
      ...["--remount-ro", machine.home, "--remount-ro", "/"],
    ],
  };
}

function cleanCopyOf(file: string, scratch: string, isShown: boolean): Mount[] {
  const [text, clean] = [textIn(file), withoutCredentials(textIn(file))];
  if (isShown && clean === text) return [];
  const copy = join(scratch, `settings-${shortHash(clean)}`);
  if (!existsSync(copy)) writeFileSync(copy, clean);
  return [["--ro-bind", copy, file]];
}

/** Those of the user's programs. The sandbox's own are in another network namespace, and so are not listed. */
function socketsInUse(): string[] {
  const paths = readFileSync("/proc/net/unix", "utf8").match(/(?<= \d+ )\/.*/g) ?? [];
  return [...new Set(paths)].filter((path) => {
    try {
      return statSync(path).isSocket();
    } catch {
      return false;
    }
  });
}

/** What a project's packages and its Python lead to outside it. A command can make such links, so only these names are followed. */
export function dependenciesOf(root: string): string[] {
  const packages = [root, ...ancestorsOf(root)].map((folder) => join(folder, "node_modules"));
  const pythons = [".venv", "venv"].map((name) => throughLinks(join(root, name, "bin/python")));
  return [
    ...packages.map(throughLinks).filter((path) => basename(path) === "node_modules"),
    ...pythons
      .filter((path) => /\/bin\/python[\d.]*$/.test(path) && existsSync(path))
      .flatMap((path) => installationOf(dirname(path))),
  ].filter((path) => !isWithin(root, path) && !path.startsWith("/usr/") && existsSync(path));
}
