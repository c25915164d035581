import { QUOTED, unquote } from "./block";

/** One part of a result's first line, with `§` in place of each quoted name. */
interface Note {
  shape: string;
  names: string[];
}

export interface Header {
  /** `ok`, or the kind of error. */
  outcome: string;
  exit?: number;
  notes: Note[];
}

/** Reads the line that the harness wrote. What follows it is output, which can state no fact. */
export function parseHeader(result: string): Header {
  const end = result.indexOf("\n");
  const line = result.slice(1, (end === -1 ? result.length : end) - 1);
  const names = (line.match(QUOTED) ?? []).map(unquote);
  const [first, ...notes] = line
    .replace(QUOTED, "§")
    .split("; ")
    .map((shape) => ({ shape, names: names.splice(0, shape.split("§").length - 1) }));
  const exit = notes.find(({ shape }) => shape.startsWith("exit "))?.shape.slice("exit ".length);
  return {
    outcome: first?.shape.replace("error: ", "") ?? "",
    exit: exit === undefined ? undefined : Number(exit),
    notes,
  };
}

export function hasNote({ notes }: Header, shape: RegExp): boolean {
  return notes.some((note) => shape.test(note.shape));
}
