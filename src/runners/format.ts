import type { Runs } from "./runs";
import type { Summary } from "./summary";

/**
 * A kind of line, and what it tells. The pattern starts with `^`, has no flags, and takes linear time.
 *
 * The function returns false if the line changed nothing, naming a passed test aside. All other lines are
 * logged, so that reading the log gives the same result as reading the output did.
 */
export type Rule = [pattern: RegExp, read: (match: RegExpExecArray) => boolean | void];

/** How one program reports its results. */
export interface Format {
  runner: string;
  kind: Summary["kind"];
  /** It does not let its tests' output through unannounced, so an earlier summary is not one of theirs. */
  holdsOutput?: boolean;
  rules(runs: Runs): Rule[];
}

/** Adds up the numbers before these words in a text such as "2 failed, 3 passed". */
export function numberOf(text: string, ...words: string[]): number {
  let sum = 0;
  for (const [, number, word = ""] of text.matchAll(/\b(\d+) ([a-z]+)/g)) {
    if (words.includes(word)) sum += Number(number);
  }
  return sum;
}

/** The first frame of a JavaScript stack that is in the project gives a failure its place. */
export function stackFrameRule(locate: (place: string) => boolean): Rule {
  return [
    /^\s+(?:at|❯) (\S.*:\d+):\d+\)?(?: \{)?$/,
    ([, frame = ""]) => {
      const place = frame.slice(frame.lastIndexOf(frame.includes(" (") ? "(" : " ") + 1);
      return !/^node:|node_modules/.test(place) && locate(place);
    },
  ];
}
