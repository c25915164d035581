import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { buildExtension, writeVsix } from "./extension";
import { testEnvironment } from "./system/environment";
import { UsageError } from "./system/errors";
import { makeScratchFolder, PROJECT_ROOT, removeFolder } from "./system/paths";

const BENCHMARKS = [
  "turns",
  "cache",
  "status",
  "panels",
  "chat",
  "skills",
  "files",
  "commands",
  "checks",
  "sandbox",
  "record",
  "context",
  "activation",
  "history",
];

/** Each benchmark gets a process of its own, so that none inherits another's heap. */
export async function main(args: string[]): Promise<number> {
  if (args.some((name) => !BENCHMARKS.includes(name)))
    throw new UsageError(`Usage: npm run bench -- [${BENCHMARKS.join("|")}]...`);
  const names = args.length > 0 ? args : BENCHMARKS;
  const scratch = makeScratchFolder("bench");
  try {
    const vsix = join(scratch, "tally.vsix");
    await buildExtension();
    if (["panels", "chat", "activation"].some((name) => names.includes(name))) await writeVsix(vsix);
    const env = { ...testEnvironment(join(scratch, "home")), TALLY_VSIX: vsix };
    const codes = names.map(
      (name) =>
        spawnSync(process.execPath, ["--import", "tsx", `bench/${name}.ts`], {
          cwd: PROJECT_ROOT,
          env,
          stdio: "inherit",
        }).status,
    );
    return codes.every((code) => code === 0) ? 0 : 1;
  } finally {
    removeFolder(scratch);
  }
}
