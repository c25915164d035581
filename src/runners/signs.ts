/** What output shows apart from a summary. */
export interface Signs {
  /** It has ticks or dots, as a runner prints before its summary. */
  showsProgress?: boolean;
  /** The runner left tests unrun after a failure or a crash. */
  gaveUp?: boolean;
  /** The program did not understand its arguments. */
  wasMisused?: boolean;
}

const DOTS = /^\s*[.·]{2,}$/;
const GIVING_UP = /^(panic: |!+ (stopping after|Interrupted|xdist\.dsession\.Interrupted))/;
const MISUSE =
  /^.{0,60}\b(unrecognized (arguments|option)|bad option|unknown (option|flag|argument)|no such option|flag provided but not defined)\b/i;
const FAILED_PACKAGE = /^FAIL\t\S+\t[\d.]+s$/;

/** Returns the function that notes in `signs` what a line shows. */
export function watchForSigns(signs: Signs): (line: string) => void {
  // A Go package whose tests all ran says FAIL by itself before its own line.
  let hasClosed = false;
  return (line) => {
    signs.showsProgress ||= DOTS.test(line);
    signs.wasMisused ||= MISUSE.test(line);
    signs.gaveUp ||= GIVING_UP.test(line) || (FAILED_PACKAGE.test(line) && !hasClosed);
    hasClosed = line === "FAIL" || (hasClosed && !line.startsWith("FAIL\t"));
  };
}
