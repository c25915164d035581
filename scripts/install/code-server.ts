import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { ensureCondaPackage } from "./conda";

// The second number is VS Code's. One release, so that the browser tests' locators keep matching.
const PACKAGE = "code-server=4.114";

export interface CodeServerInstall {
  node: string;
  entry: string;
}

/**
 * The `code-server` wrapper script takes the `node` on PATH, and on Node 20 the workbench then loads
 * with a dead extension host. So callers run the entry point with the package's own Node.
 */
export async function ensureCodeServer(): Promise<CodeServerInstall> {
  const chosen = process.env.TALLY_CODE_SERVER;
  if (!chosen && process.platform === "win32") {
    throw new Error("code-server has no Windows build. Run this command under WSL.");
  }
  const prefix = chosen ? resolve(chosen) : await ensureCondaPackage("code-server", PACKAGE);
  const install = [
    { node: join(prefix, "bin/node"), entry: join(prefix, "share/code-server/out/node/entry.js") },
    { node: join(prefix, "lib/node"), entry: join(prefix, "out/node/entry.js") },
  ].find(({ node, entry }) => existsSync(node) && existsSync(entry));
  if (install) return install;
  throw new Error(
    chosen
      ? `TALLY_CODE_SERVER is "${chosen}", which is neither a conda prefix with code-server nor an ` +
          "unpacked code-server release. Correct it or unset it."
      : `The code-server in ${prefix} is damaged. Delete that folder and run the command again.`,
  );
}
