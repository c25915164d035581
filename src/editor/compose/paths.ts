import * as path from "node:path";
import { walkFiles } from "../../workspace/walk";
import { displayPath, slashed, type Workspace } from "../../workspace/workspace";

const MAX_FILES_IN_ROOT = 200_000;

export interface Place {
  kind: "file" | "folder";
  /** As the model names it. */
  path: string;
  /** As the user does: outside the first root, it begins with its root's name. */
  label: string;
  /** The label in the form that is searched. */
  key: string;
}

/** macOS may store an accent apart from its letter. */
const keyOf = (text: string): string => text.normalize().toLowerCase();

/** The files of every root that no ignore file excludes, and the folders that they are in. */
export async function listPlaces(workspace: Workspace): Promise<Place[]> {
  const places = new Map<string, Place>();
  for (const root of workspace.roots) {
    const isFirst = root === workspace.roots[0];
    const add = (kind: Place["kind"], file: string): void => {
      const label = slashed(file.slice((isFirst ? root : path.dirname(root)).length)).replace(/^\//, "");
      if (places.has(file) || label === "") return;
      places.set(file, { kind, path: displayPath(workspace, file), label, key: keyOf(label) });
      if (file !== root) add("folder", path.dirname(file));
    };
    let count = 0;
    for await (const file of walkFiles(root)) {
      add("file", file);
      if (++count >= MAX_FILES_IN_ROOT) break;
    }
  }
  return [...places.values()];
}

/** The closest first. Among equals, the `open` paths lead, and then the shortest. */
export function matchPlaces(places: Place[], typed: string, open: string[], limit: number): Place[] {
  const wanted = keyOf(typed).replaceAll("\\", "/").replace(/^\.\//, "");
  const isOpen = new Set(open);
  const ranked: { place: Place; order: number }[] = [];
  for (const place of places) {
    const rank = rankOf(
      place.kind === "folder" && wanted.endsWith("/") ? `${place.key}/` : place.key,
      wanted,
    );
    if (rank === -1) continue;
    const depth = place.key.split("/").length;
    ranked.push({
      place,
      order: rank * 1e8 + (isOpen.has(place.path) ? 0 : 1e7) + depth * 1e4 + place.key.length,
    });
  }
  return ranked
    .sort((a, b) => a.order - b.order)
    .slice(0, limit)
    .map(({ place }) => place);
}

function rankOf(key: string, wanted: string): number {
  const name = key.slice(key.lastIndexOf("/") + 1);
  if (key === wanted) return 0;
  if (name === wanted) return 1;
  if (name.startsWith(wanted)) return 2;
  if (name.includes(wanted)) return 3;
  if (key.includes(wanted)) return 4;
  // Spread over a whole path, the letters of nearly any word can be found.
  return hasInOrder(wanted.includes("/") ? key : name, wanted) ? 5 : -1;
}

function hasInOrder(text: string, letters: string): boolean {
  let from = 0;
  for (const letter of letters) if ((from = text.indexOf(letter, from) + 1) === 0) return false;
  return true;
}
