import { type CheckRecord, standingOf } from "./checks";

const LAUNCHER = /^(npx|python[\d.]* -m) /;
/** These change what a runner prints or when it gives up, and not what a pass proves. */
const OUTPUT_FLAG = / (-[qvsx]+|--(quiet|verbose|silent|no-header|no-color|(tb|reporter|color)=\S+))(?= |$)/g;
/** For these, the bare command is the whole suite. For make, it is another target. */
const TAKES_FILTERS = /^((npm|pnpm|yarn|bun|cargo) test|pytest|jest|mocha|vitest run|node --test)$/;

/**
 * Whether a later run, which passes now, has made it pointless to repeat this one: it is the same command in
 * other words, or the whole suite of which this was a passing part.
 */
export function isSuperseded(record: CheckRecord, records: Iterable<CheckRecord>): boolean {
  const standing = standingOf(record);
  // With no change between them, a failure and a pass disagree.
  if (standing === "passed" || standing === "flaky" || (record.known && record.content !== "other"))
    return false;
  const own = essenceOf(record);
  return [...records].some((later) => {
    if (later.last.cwd !== record.last.cwd || standingOf(later) !== "passed") return false;
    if ((later.known?.run.startedAt ?? 0) <= record.last.startedAt) return false;
    const other = essenceOf(later);
    return (
      other === own ||
      (standing === "stale" && TAKES_FILTERS.test(other) && own.startsWith(`${other} `) && !/[;&|]/.test(own))
    );
  });
}

function essenceOf({ last: { command } }: CheckRecord): string {
  const bare = command.replace(LAUNCHER, "");
  // In a script of the project's own, such a flag may mean anything.
  return /^(npm|pnpm|yarn|cargo|go|pytest|jest|mocha|vitest) /.test(bare)
    ? bare.replace(OUTPUT_FLAG, "")
    : bare;
}
