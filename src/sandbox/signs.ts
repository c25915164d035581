import { existsSync } from "node:fs";
import { quote } from "../text/quote";

// The kernel tells only the command what it refused, so that is read from the command's output.

const REFUSALS: [RegExp, string][] = [
  [/Read-only file system|EROFS: read-only/i, "a write outside the workspace, or to a protected file"],
  [
    /Device or resource busy|EBUSY: resource busy/i,
    "moving or removing a protected file, or a folder that holds one",
  ],
  [
    /Network is unreachable|\bENETUNREACH\b|\bEAI_AGAIN\b|Temporary failure in name resolution|Could not resolve host(name)?\b|UnknownHostException/i,
    "a connection that did not go through its proxy",
  ],
  [
    /Cannot connect to the Docker daemon|connect to the docker API|connection to your authentication agent/i,
    "a socket outside it",
  ],
  [
    /"no new privileges" flag|sudo: .*(must be owned by uid 0|sudoers)|gpg failed to sign|could not read Username for/i,
    "the use of the user's rights or keys",
  ],
  [/^bwrap: /, "it from starting"],
];
const NOT_THERE =
  /No such file|ENOENT|not found|Cannot find|does not exist|can't cd|Permission denied|EACCES/i;
const PATH = /(?<![\w.:/~])\/[\w@+.][\w@+./-]*/g;
const LONGEST_LINE = 1000;

/** What a command was given of the user's. */
export interface View {
  shows: (path: string) => boolean;
  variablesLeftOut: string[];
}

/** What this output says that the sandbox kept from the command. */
export function refusalsIn(output: string, { shows, variablesLeftOut }: View): string[] {
  const lines = output.split("\n").map((line) => line.slice(0, LONGEST_LINE));
  const words = new Set(output.match(/\w+/g));
  const unseen = lines
    .flatMap((line) => (NOT_THERE.test(line) ? (line.match(PATH) ?? []) : []))
    .find((path) => !/^\/(dev|proc|tmp\/?$)/.test(path) && !shows(path) && existsSync(path));
  return [
    ...REFUSALS.flatMap(([pattern, what]) => (lines.some((line) => pattern.test(line)) ? what : [])),
    ...variablesLeftOut.flatMap((name) => (words.has(name) ? `the variable ${quote(name)}` : [])),
    ...(unseen ? [`${quote(unseen)}, which is not in it`] : []),
  ];
}
