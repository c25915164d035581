import { join } from "node:path";
import { reasonOf } from "./system/errors";
import { PROJECT_ROOT } from "./system/paths";
import { runProcess } from "./system/processes";

export async function buildExtension(): Promise<void> {
  console.log("Building the extension.");
  await runProcess(process.execPath, ["esbuild.js"], { cwd: PROJECT_ROOT }).catch((error: unknown) => {
    throw new Error(`The build failed: ${reasonOf(error)}`);
  });
}

/** Packs what `buildExtension` wrote. */
export async function writeVsix(vsix: string): Promise<void> {
  console.log("Packaging the extension.");
  const args = [
    join(PROJECT_ROOT, "node_modules/@vscode/vsce/vsce"),
    "package",
    "--no-dependencies",
    "--allow-missing-repository",
    // With no repository URL there is nothing to rewrite the README's links to.
    "--no-rewrite-relative-links",
    `--out=${vsix}`,
  ];
  await runProcess(process.execPath, args, { cwd: PROJECT_ROOT }).catch((error: unknown) => {
    throw new Error(`Packaging failed: ${reasonOf(error)}`);
  });
}
