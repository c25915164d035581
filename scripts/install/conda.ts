import { chmodSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { reasonOf } from "../system/errors";
import { cacheFolder, removeFolder } from "../system/paths";
import { runProcess } from "../system/processes";
import { findProgram } from "../system/programs";
import { download, request } from "./download";
import { withLock } from "./lock";

const MICROMAMBA_RELEASE = "https://github.com/mamba-org/micromamba-releases/releases/latest/download";
const CONDA_PLATFORMS: Record<string, string> = {
  "linux x64": "linux-64",
  "linux arm64": "linux-aarch64",
  "darwin x64": "osx-64",
  "darwin arm64": "osx-arm64",
  "win32 x64": "win-64",
};

/** Installs `spec` into the cache unless it is there already, and returns its prefix. */
export async function ensureCondaPackage(name: string, spec: string, platform?: string): Promise<string> {
  const prefix = join(cacheFolder(), name);
  // A conda prefix cannot be moved into place once it is whole, so a file marks it instead.
  const marker = join(prefix, `.installed-${encodeURIComponent(spec)}`);
  if (existsSync(marker)) return prefix;

  await withLock(prefix, async () => {
    if (existsSync(marker)) return;
    const installer = findProgram(["micromamba", "mamba", "conda"]) ?? (await ensureMicromamba());
    console.log(`Installing ${name} from conda-forge into ${prefix} (first use only).`);
    removeFolder(prefix);
    const args = [
      "create",
      "--yes",
      "--quiet",
      "--prefix",
      prefix,
      "--override-channels",
      "-c",
      "conda-forge",
      ...(platform ? ["--platform", platform] : []),
    ];
    const env = { MAMBA_ROOT_PREFIX: join(cacheFolder(), "mamba"), ...process.env };
    await runProcess(installer, [...args, spec], { env }).catch((error: unknown) => {
      throw new Error(`${name} could not be installed from conda-forge: ${reasonOf(error)}`);
    });
    writeFileSync(marker, "");
  });
  return prefix;
}

async function ensureMicromamba(): Promise<string> {
  const target = join(cacheFolder(), process.platform === "win32" ? "micromamba.exe" : "micromamba");
  try {
    if (!existsSync(target)) {
      const platform = CONDA_PLATFORMS[`${process.platform} ${process.arch}`];
      if (!platform) throw new Error(`It has no build for ${process.platform} on ${process.arch}.`);
      const url = `${process.env.TALLY_MICROMAMBA_RELEASE || MICROMAMBA_RELEASE}/micromamba-${platform}`;
      console.log(`Downloading micromamba from ${url}`);
      const checksum = await request(`${url}.sha256`, { signal: AbortSignal.timeout(30_000) });
      await download({ url, target, sha256: (await checksum.text()).trim().slice(0, 64) });
    }
    chmodSync(target, 0o755);
    return target;
  } catch (error) {
    throw new Error(
      `micromamba is not on PATH and could not be downloaded. ${reasonOf(error)} ` +
        "Install micromamba, mamba or conda, and run the command again.",
      { cause: error },
    );
  }
}
