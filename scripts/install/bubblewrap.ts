import { join } from "node:path";
import { findProgram } from "../system/programs";
import { ensureCondaPackage } from "./conda";

/** The folders to add to PATH so that it has bubblewrap. */
export async function ensureBubblewrap(): Promise<string[]> {
  if (process.platform !== "linux") throw new Error("The sandbox needs Linux.");
  return findProgram(["bwrap"]) ? [] : [join(await ensureCondaPackage("bubblewrap", "bubblewrap"), "bin")];
}
