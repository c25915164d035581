import nodeModule from "node:module";
import { homedir } from "node:os";
import * as path from "node:path";

/**
 * From version 22.8, Node can keep the code that it compiles for the next launch. Its default place is the shared
 * temporary folder, where another user could plant code.
 */
export function keepCompiledCode(): void {
  const { enableCompileCache } = nodeModule as { enableCompileCache?: (folder: string) => unknown };
  enableCompileCache?.(path.join(homedir(), ".tally", "compile-cache"));
}
