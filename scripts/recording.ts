// Makes media/recording.jsonl again: npx tsx scripts/recording.ts
import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { ensureBubblewrap } from "./install/bubblewrap";
import { makeScratchFolder, PROJECT_ROOT } from "./system/paths";
import { runProcess } from "./system/processes";

/**
 * A transcript holds whole paths, as test output does, and its hashes forbid changing them afterwards. So the task runs
 * where a scratch folder is mounted under a made-up name.
 */
const MOUNT_POINT = "/srv";
const HOME = `${MOUNT_POINT}/demo`;

async function main(): Promise<void> {
  const scratch = makeScratchFolder("recording");
  const PATH = [...(await ensureBubblewrap()), dirname(process.execPath), process.env.PATH].join(delimiter);
  const view = ["--dev-bind", "/", "/", "--tmpfs", MOUNT_POINT, "--bind", scratch, HOME];
  const play = [process.execPath, "--import", "tsx", join(__dirname, "recording", "play.mjs")];
  await runProcess("bwrap", [...view, "--die-with-parent", ...play], {
    cwd: PROJECT_ROOT,
    env: { PATH, HOME, TZ: "UTC", npm_config_update_notifier: "false" },
    visible: true,
  });
  const recording = readFileSync(join(scratch, "chat.jsonl"), "utf8");
  const leaked = [PROJECT_ROOT, dirname(scratch), process.execPath].find((path) => recording.includes(path));
  if (leaked) throw new Error(`The recording names ${leaked}, so it was not stored.`);
  writeFileSync(join(PROJECT_ROOT, "media", "recording.jsonl"), recording);
}

void main();
