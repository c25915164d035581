import { type Catalog, catalogBudget, catalogNews, isForModel } from "../../skills/catalog";
import { instructionsFor, versionOf } from "../../skills/instructions";
import { HOOKS_DO_NOT_RUN, hooksOf } from "../../skills/other-agents";
import { skillNamed } from "../../skills/search";
import { isReserved, type Skill, slashSkills, whyNotOffered } from "../../skills/skill";
import { plural } from "../../text/counts";
import { quote, quoteWhole } from "../../text/quote";
import { createKeys } from "../../transcript/secrets";
import { currentSettings, currentWindow } from "../current-settings";
import type { Hooks } from "../hooks";
import { InputError } from "../input-error";
import { checkUnknownSlash } from "../input/unknown-slash";
import { logReadings } from "../observe/observe";
import { notify, type Session } from "../session";
import type { AgentSettings } from "../settings";

const SLASH_COMMAND = /^\s*\/([^\s/]*)(\s|$)/;

/** Before a message is logged. Returns what to do once it is, if the message starts with `/name`. */
export async function prepareInvocation(
  session: Session,
  settings: AgentSettings,
  message: string,
  signal: AbortSignal,
): Promise<(() => void) | undefined> {
  const [command, typed] = SLASH_COMMAND.exec(message) ?? [];
  if (command === undefined || typed === undefined || isReserved(typed)) return undefined;
  const given = message.slice(command.length).trim();
  const skills = await session.skills.scan(settings.skills);
  const skill = skillNamed(skills, typed);
  if (!skill) {
    const warning = checkUnknownSlash(typed, given, slashSkills(skills));
    return warning === undefined ? undefined : () => session.host.onWarning?.(warning);
  }
  const why =
    whyNotOffered(skill) ??
    (!skill.userInvocable && "It has user-invocable: false, and is for the model alone.");
  if (why) throw new InputError(`The skill ${quote(skill.name)} cannot be started. ${why}`);

  // In a new chat, the server has yet to be asked about the window.
  const window = currentWindow(session, await currentSettings(session, signal));
  const text = await instructionsFor({
    skill,
    given,
    earlier: session.skills.inView(skill.name),
    workspace: session.host.workspace,
    maxTokens: window.round,
  });
  const firstLine = `The user started the skill ${quoteWhole(skill.name)}.`;
  const keys = createKeys(session.log);
  // The arguments are the user's own words, and stay as they were typed.
  const shown = keys.redact(
    text,
    0,
    undefined,
    keys.find(text).filter((span) => !given.includes(text.slice(...span))),
  );
  return () => notify(session, "skill", `${firstLine}\n${shown}`, { skill: versionOf(skill) });
}

/** For each scan, the catalog that was found to be up to date with it. */
const upToDate = new WeakMap<readonly Skill[], { told: Catalog; budget: number }>();

export const offerSkills: Hooks = {
  beforeTurn: ({ session, settings, isFirst }) => announceSkills(session, settings, isFirst),
  afterCompaction: ({ session, settings }) => announceSkills(session, settings, true),
};

/** The whole catalog is sent whenever the model has none. */
export async function announceSkills(
  session: Session,
  settings: AgentSettings,
  scansAfresh: boolean,
): Promise<void> {
  const { skills: shelf, state } = session;
  const skills = await (scansAfresh ? shelf.scan(settings.skills) : shelf.latest(settings.skills));
  const budget = catalogBudget(currentWindow(session, settings).tokens);
  const checked = upToDate.get(skills);
  if (checked?.told !== state.facts.skills.told() || checked.budget !== budget) {
    sendCatalog(session, skills, budget);
    upToDate.set(skills, { told: state.facts.skills.told(), budget });
  }
  warnOfHooks(session, skills);
  const changed = [...state.facts.skills.loaded()].flatMap(([name, { hash }]) => {
    const onDisk = skills.find(
      (skill) => skill.name === name && ["offered", "disabled"].includes(skill.state.kind),
    );
    return onDisk && versionOf(onDisk).hash === hash ? [] : [name];
  });
  if (changed.length > 0 || state.facts.readings.skills) logReadings(session, [{ kind: "skills", changed }]);
}

/** For each open chat, the skills that it has warned of. */
const warned = new WeakMap<Session["log"], Set<string>>();

/** A hook is often a guard, and the user must not rely on one that is not there. */
function warnOfHooks({ host, log, state }: Session, skills: readonly Skill[]): void {
  const names = warned.get(log) ?? new Set<string>();
  warned.set(log, names);
  for (const [name] of state.facts.skills.loaded()) {
    const skill = skills.find((each) => each.name === name && each.state.kind === "offered");
    if (!skill || !hooksOf(skill) || names.has(name)) continue;
    names.add(name);
    host.onWarning?.(`The skill ${quote(name)} has hooks. ${HOOKS_DO_NOT_RUN}`);
  }
}

function sendCatalog(session: Session, skills: readonly Skill[], budget: number): void {
  const news = catalogNews(session.state.facts.skills.told(), skills, budget);
  if (!news) return;
  notify(session, "skills", news.text, { skills: news.catalog });
  const unlisted = skills.filter(
    (skill) => skill.source === "workspace" && isForModel(skill) && !news.catalog[skill.name],
  );
  if (unlisted.length > 0 && session.state.facts.task.turn === 0) {
    session.host.onWarning?.(
      `The model's list of skills is full, so ${plural(unlisted.length, "workspace skill")} went without a ` +
        "description. The model can still search for them. Disable some, or pick a model with a larger window.",
    );
  }
}
