import { offerMcp } from "./calls/mcp-tools";
import { guardProtectedFiles } from "./calls/sandbox";
import type { Hooks } from "./hooks";
import { passOnSteers, type Steer } from "./input/user-message";
import { watchWorkspace } from "./observe/observe";
import { keepToPlanMode } from "./plan-mode";
import { proveBeforeEnd } from "./proof/prove";
import type { Session } from "./session";
import { offerSkills } from "./skills/offer";
import { offerSubagents } from "./subagents/run";
import { labelForCounters } from "./turn/labels";
import { pauseWhenStuck } from "./turn/progress";
import { guardSpending } from "./turn/spend-limit";

/** In the order in which they are called. Readings are taken last but for what depends on them, so that they are of now. */
export function hooksFor(session: Session, steers: Set<Steer>): Hooks[] {
  return [
    guardProtectedFiles,
    offerMcp,
    offerSubagents(steers),
    guardSpending(session),
    passOnSteers(steers),
    keepToPlanMode(),
    proveBeforeEnd,
    offerSkills,
    watchWorkspace,
    labelForCounters(),
    pauseWhenStuck,
  ];
}
