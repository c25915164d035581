import type { Sieve } from "../../runners/sieve";
import type { Site } from "../line";

/** One run of one of a line's commands. */
export interface Part {
  site: Site;
  /** Where it ran, if that is known. */
  cwd?: string;
  /** Its words as they expanded, if only the variables of loops were in them. */
  words?: string[];
  /** Its own exit status, if that was seen. */
  exit?: number;
  /** It was running when the line was ended from outside. */
  wasKilled?: boolean;
  /** What it wrote to the line's output. */
  output?: Sieve;
  /** What it wrote to a filter, and whether that filter stopped reading. */
  tap?: { output: Sieve; wasCut?: boolean };
}
