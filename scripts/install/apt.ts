import { reasonOf } from "../system/errors";
import { runProcess } from "../system/processes";
import { findProgram } from "../system/programs";

/** Only root can install with it. */
export function findApt(): string | undefined {
  return process.getuid?.() === 0 ? findProgram(["apt-get"]) : undefined;
}

export async function installWithApt(apt: string, name: string, packages: string[]): Promise<void> {
  console.log(`Installing ${name} with apt-get (first use only).`);
  const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
  // One unreachable source fails the update, while the others may well have the package.
  await runProcess(apt, ["update"], { env }).catch((error: unknown) => console.log(reasonOf(error)));
  const options = ["--yes", "--no-install-recommends", "-o", "DPkg::Lock::Timeout=120"];
  await runProcess(apt, ["install", ...options, ...packages], { env });
}
