import { openSession } from "../src/agent/open-session";
import { MAIN_AGENT } from "../src/agent/profile";
import { type AgentSettings, DEFAULT_SETTINGS } from "../src/agent/settings";
import { announceSkills } from "../src/agent/skills/offer";

export interface ScanTimes {
  offered: number;
  first: number;
  task: number;
  turn: number;
}

const TURNS = 100;

/** Run by `skills.ts`, once a process. */
async function main([root = "", file = ""]: string[]): Promise<void> {
  const settings: AgentSettings = {
    ...DEFAULT_SETTINGS,
    endpoint: { url: "" },
    skills: { ...DEFAULT_SETTINGS.skills, folders: [".skills"] },
  };
  const session = openSession(
    file,
    { workspace: { roots: [root], trusted: true }, settings: () => Promise.resolve(settings) },
    MAIN_AGENT,
    () => undefined,
  );
  const release = session.log.hold();
  const start = performance.now();
  const skills = await session.skills.scan(settings.skills);
  const scanned = performance.now();
  await announceSkills(session, settings, true);
  const announced = performance.now();
  for (let turn = 0; turn < TURNS; turn++) await announceSkills(session, settings, false);
  const times: ScanTimes = {
    offered: skills.filter(({ state }) => state.kind === "offered").length,
    first: scanned - start,
    task: announced - scanned,
    turn: (performance.now() - announced) / TURNS,
  };
  release();
  session.observer.close();
  console.log(JSON.stringify(times));
}

void main(process.argv.slice(2));
