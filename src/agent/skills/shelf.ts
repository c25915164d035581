import * as path from "node:path";
import { discoverSkills } from "../../skills/discover";
import { skillHomes, type SkillScope } from "../../skills/homes";
import { readSkill } from "../../skills/read";
import { DEFAULT_SKILL_SETTINGS } from "../../skills/settings";
import type { SkillShelf } from "../../skills/shelf";
import { hasOwnFolder } from "../../skills/side-files";
import type { Skill } from "../../skills/skill";
import { plural } from "../../text/counts";
import type { ChatEvent } from "../../transcript/events";
import { displayPath, throughLinks } from "../../workspace/workspace";
import type { Session } from "../session";

export function createSkillShelf({ host, log, state }: Pick<Session, "host" | "log" | "state">): SkillShelf {
  let settings = DEFAULT_SKILL_SETTINGS;
  let last: { scope: string; skills: readonly Skill[]; readable?: string[] } = { scope: "", skills: [] };
  let eventsChecked = 0;
  const warnedOf = new Set<string>();

  function scope(): SkillScope {
    const { roots, trusted } = host.workspace;
    return { workspace: { roots, trusted }, settings, installFolder: host.installFolder };
  }

  async function scan(given = settings): Promise<readonly Skill[]> {
    settings = given;
    eventsChecked = log.events.length;
    const now = scope();
    last = { scope: JSON.stringify(now), skills: await discoverSkills(now) };
    if (now.workspace.trusted) warnOfFailures();
    return last.skills;
  }

  /** Personal skills are left to the Skills view: they would be reported in every workspace. */
  function warnOfFailures(): void {
    const fresh = failuresOf(last.skills).filter((failure) => !warnedOf.has(failure));
    for (const failure of fresh) warnedOf.add(failure);
    const [first, ...more] = fresh;
    const rest =
      more.length > 0 ? ` ${plural(more.length, "other")} failed too: "tally skills" lists them.` : "";
    const stillHolds = async (): Promise<boolean> =>
      failuresOf(await discoverSkills(scope())).some((failure) => fresh.includes(failure));
    if (first) host.onWarning?.(first + rest, stillHolds);
  }

  function failuresOf(skills: readonly Skill[]): string[] {
    return skills.flatMap(({ file, source, state }) => {
      if (source !== "workspace" || state.kind !== "failed") return [];
      const place = displayPath(host.workspace, file);
      return `${path.extname(file) ? `The skill ${place} was not` : `Not all of ${place} was`} loaded. ${state.reason}`;
    });
  }

  async function mayHaveChanged(): Promise<boolean> {
    const events = log.events.slice(eventsChecked);
    eventsChecked += events.length;
    if (last.scope !== JSON.stringify(scope()) || events.some(touchesSkillFile)) return true;
    const loaded = state.facts.skills.loaded();
    const inUse = last.skills.filter(({ name, state }) => state.kind === "offered" && loaded.has(name));
    const now = await Promise.all(inUse.map(({ file }) => readSkill(file)));
    return inUse.some(({ text }, index) => text !== now[index]?.text);
  }

  return {
    scan,

    async latest(given) {
      settings = given;
      return (await mayHaveChanged()) ? scan() : last.skills;
    },

    readableFolders: () =>
      (last.readable ??= last.skills
        .filter((skill) => skill.state.kind === "offered" && hasOwnFolder(skill, host.workspace.roots))
        .map(({ realFolder }) => realFolder)),

    homes() {
      const homes = new Set(skillHomes(scope()).map((home) => throughLinks(home.path)));
      const elsewhere = last.skills.flatMap((skill) => {
        const { realFile, realFolder } = skill;
        const isAtHome = homes.has(path.dirname(realFolder));
        if (isAtHome && path.dirname(realFile) === realFolder) return [];
        return hasOwnFolder(skill, host.workspace.roots) ? [realFolder, realFile] : [realFile];
      });
      return [...homes, ...elsewhere];
    },

    wasDropped: (name) => state.facts.skills.dropped().has(name),

    inView(name) {
      const held = state.facts.skills.loaded().get(name);
      const events = held ? [log.events[held.seq], log.events[held.lastUseSeq]] : [];
      return (
        held && {
          hash: held.hash,
          texts: events.map((event) => (event && "text" in event ? event.text : "")),
        }
      );
    },
  };
}

function touchesSkillFile(event: ChatEvent): boolean {
  const changes =
    event.type === "tool_result"
      ? [event.facts.wrote]
      : event.type === "observation" && event.reading.kind === "files"
        ? event.reading.changes
        : [];
  return changes.some((change) => /(^|[\\/])skill\.md$/i.test(change?.path ?? ""));
}
