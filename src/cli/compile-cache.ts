import nodeModule from "node:module";
import * as path from "node:path";
import { makeTallyHome } from "../workspace/home";

/**
 * From version 22.8, Node can keep the code that it compiles for the next launch. Its default place is the shared
 * temporary folder, where another user could plant code.
 */
export function keepCompiledCode(): void {
  const { enableCompileCache } = nodeModule as { enableCompileCache?: (folder: string) => unknown };
  try {
    enableCompileCache?.(path.join(makeTallyHome(), "compile-cache"));
  } catch {
    // With no home folder to write in, each launch compiles anew.
  }
}
