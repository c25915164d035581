import { type Dirent, lstatSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { isLikelySecret, isProtectedName, PROTECTED_IN_A_FOLDER } from "../permissions/paths";
import { ancestorsOf } from "../workspace/workspace";

/** The files in some folders that a command must not have. */
export interface Survey {
  protected: string[];
  secrets: string[];
  sockets: string[];
  /** Folders that cannot be looked into. */
  closed: string[];
}

interface Listing extends Survey {
  changedAt: number;
  folders: string[];
}

/** What they hold is other people's code, whose certificates and settings are no business of the user's. */
const PACKAGES = /^(node_modules|site-packages|__pycache__|\.git)$/;
/** A change within one tick of the file system's clock may leave a folder's time as it was. */
const TICK_MS = 50;

/** Returns the function that surveys. It lists again only the folders that have changed. */
export function createSurveyor(): (tops: string[]) => Survey {
  const known = new Map<string, Listing>();

  function list(folder: string): Listing {
    const listing: Listing = {
      changedAt: NaN,
      folders: [],
      protected: [],
      secrets: [],
      sockets: [],
      closed: [],
    };
    let entries: Dirent[];
    try {
      const { ctimeMs } = lstatSync(folder);
      const earlier = known.get(folder);
      if (earlier?.changedAt === ctimeMs) return earlier;
      if (Date.now() - ctimeMs > TICK_MS) listing.changedAt = ctimeMs;
      entries = readdirSync(folder, { withFileTypes: true });
      // Its names can be read, and that does not yet mean that it can be entered.
      lstatSync(`${folder}/.`);
    } catch (error) {
      return { ...listing, closed: (error as NodeJS.ErrnoException).code === "EACCES" ? [folder] : [] };
    }
    for (const entry of entries) {
      const path = join(folder, entry.name);
      if (
        isProtectedName(entry.name) ||
        (PROTECTED_IN_A_FOLDER.has(entry.name.toLowerCase()) &&
          isProtectedName(`${basename(folder)}/${entry.name}`) &&
          !isProtectedName(basename(folder)))
      )
        listing.protected.push(path);
      if (entry.isSocket()) listing.sockets.push(path);
      else if (!entry.isDirectory()) listing.secrets.push(...(isLikelySecret(path) ? [path] : []));
      else if (!PACKAGES.test(entry.name)) listing.folders.push(path);
    }
    known.set(folder, listing);
    return listing;
  }

  return (tops) => {
    const found: Survey = { protected: [], secrets: [], sockets: [], closed: [] };
    const ahead = outermost(tops);
    for (let folder; (folder = ahead.pop());) {
      const listing = list(folder);
      for (const each of listing.folders) ahead.push(each);
      for (const kind of ["protected", "secrets", "sockets", "closed"] as const)
        found[kind].push(...listing[kind]);
    }
    return { ...found, protected: outermost(found.protected) };
  };
}

export function outermost(paths: string[]): string[] {
  const all = new Set(paths);
  return [...all].filter((path) => !ancestorsOf(path).some((folder) => all.has(folder)));
}
