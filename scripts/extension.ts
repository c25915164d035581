import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { reasonOf } from "./system/errors";
import { PROJECT_ROOT } from "./system/paths";
import { runProcess } from "./system/processes";

// vsce takes a README only from inside the project.
const EXTENSION_README = "out/README.md";
const HOW_TO_BEGIN =
  "**To begin, click the Tally icon in the activity bar. The chat opens on the right.** The `npm` commands and the paths below are for a clone of Tally's source.";

export async function buildExtension(): Promise<void> {
  console.log("Building the extension.");
  await runProcess(process.execPath, ["esbuild.js"], { cwd: PROJECT_ROOT }).catch((error: unknown) => {
    throw new Error(`The build failed: ${reasonOf(error)}`);
  });
}

/** Packs what `buildExtension` wrote. */
export async function writeVsix(vsix: string): Promise<void> {
  console.log("Packaging the extension.");
  const readme = join(PROJECT_ROOT, EXTENSION_README);
  mkdirSync(dirname(readme), { recursive: true });
  writeFileSync(readme, forExtensionPage(readFileSync(join(PROJECT_ROOT, "README.md"), "utf8")));
  const args = [
    require.resolve("@vscode/vsce/vsce"),
    "package",
    "--no-dependencies",
    "--allow-missing-repository",
    `--readme-path=${EXTENSION_README}`,
    `--out=${vsix}`,
  ];
  await runProcess(process.execPath, args, { cwd: PROJECT_ROOT }).catch((error: unknown) => {
    throw new Error(`Packaging failed: ${reasonOf(error)}`);
  });
}

/**
 * The editor's page for an extension shows images and follows links only from the web, where Tally has no address.
 * So an image is left out, and a link becomes its text and the path in the repository. vsce refuses any that is left.
 */
function forExtensionPage(markdown: string): string {
  return markdown
    .replace(/^# .*\n\n[^]*?\n\n/, `$&${HOW_TO_BEGIN}\n\n`)
    .replace(
      /(!?)\[([^\]]*)\]\((?!\w+:|#)([^)#]+)[^)]*\)/g,
      (_, image: string, text: string, path: string) => (image ? "" : `${text} (\`${path}\`)`),
    );
}
