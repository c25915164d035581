import { catalogOf, describeChanges } from "../skills/catalog";
import { discoverSkills } from "../skills/discover";
import type { SkillShelf } from "../skills/shelf";
import { notify, type Session } from "./session";
import type { AgentSettings } from "./settings";

export function createSkillShelf(_: Pick<Session, "host" | "log" | "state">): SkillShelf {
  return { readableFolders: () => [], homes: () => [] };
}

/** Before a message is logged. Returns what to do once it is, if the message names a skill. */
export function prepareInvocation(
  _session: Session,
  _settings: AgentSettings,
  _message: string,
): Promise<(() => void) | undefined> {
  return Promise.resolve(undefined);
}

/** Before each turn. */
export async function announceSkills(
  session: Session,
  _: AgentSettings,
  isFirstTurn: boolean,
): Promise<void> {
  if (!isFirstTurn) return;
  const { skills, problems } = await discoverSkills(session.host.workspace);
  for (const { file, message } of problems)
    session.host.onWarning?.(`The skill ${file} was not loaded. ${message}`);
  const catalog = catalogOf(skills);
  const leftOut = skills.length - Object.keys(catalog).length;
  const changes = describeChanges(session.state.status.skills.told(), catalog, leftOut);
  if (changes && leftOut > 0)
    session.host.onWarning?.(
      `The model's list of skills is full, and leaves out ${leftOut}. Shorten descriptions, or remove skills.`,
    );
  if (changes) notify(session, "skills", changes, { skills: catalog });
}
