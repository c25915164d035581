import { statSync } from "node:fs";
import { join } from "node:path";
import manifest from "../package.json";
import { buildExtension, writeVsix } from "./extension";
import { formatSize } from "./install/download";
import { UsageError } from "./system/errors";
import { PROJECT_ROOT } from "./system/paths";

export async function main(args: string[]): Promise<number> {
  if (args.length > 0) throw new UsageError("npm run package takes no arguments.");
  const vsix = join(PROJECT_ROOT, `${manifest.name}-${manifest.version}.vsix`);
  await buildExtension();
  await writeVsix(vsix);
  console.log(`Wrote ${vsix} (${formatSize(statSync(vsix).size)}).`);
  console.log(`Install it with: code --install-extension "${vsix}"`);
  return 0;
}
