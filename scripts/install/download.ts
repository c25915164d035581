import { createHash } from "node:crypto";
import { createReadStream, createWriteStream, existsSync, renameSync, rmSync, statSync } from "node:fs";
import { basename } from "node:path";
import { pipeline } from "node:stream/promises";
import { reasonOf } from "../system/errors";
import { withLock } from "./lock";

export interface Download {
  url: string;
  target: string;
  size?: number;
  sha256?: string;
}

/** `target` appears only when it is whole. A download that was cut off goes on where it stopped. */
export async function download({ url, target, size, sha256 }: Download): Promise<void> {
  await withLock(target, async () => {
    if (existsSync(target)) return;
    const partial = `${target}.partial`;
    await fetchRest(url, partial, size, basename(target));
    const wrongSize = size !== undefined && statSync(partial).size !== size;
    if (wrongSize || (sha256 !== undefined && (await sha256Of(partial)) !== sha256)) {
      rmSync(partial);
      const what = wrongSize ? "size" : "SHA-256";
      throw new Error(`${url} did not have the ${what} that was announced. Run the command again.`);
    }
    renameSync(partial, target);
  });
}

/** `fetch`, with errors that name the URL. Redirects count as answers when `init` asks for them. */
export async function request(url: string, init?: RequestInit): Promise<Response> {
  const response = await fetch(url, init).catch((error: unknown) => {
    throw new Error(`${url} could not be reached (${reasonOf(error)}).`);
  });
  if (response.status < 400) return response;
  await response.body?.cancel();
  throw new Error(`${url} answered ${response.status} ${response.statusText}.`);
}

export function formatSize(bytes: number): string {
  if (bytes >= 1e9) return `${(bytes / 1e9).toFixed(1)} GB`;
  return bytes >= 1e6 ? `${Math.round(bytes / 1e6)} MB` : `${Math.ceil(bytes / 1e3)} kB`;
}

async function fetchRest(
  url: string,
  partial: string,
  size: number | undefined,
  name: string,
): Promise<void> {
  const kept = existsSync(partial) ? statSync(partial).size : 0;
  const resumable = size !== undefined && kept > 0 && kept < size;
  const response = await request(url, { headers: resumable ? { range: `bytes=${kept}-` } : {} });
  const resumed = response.status === 206;
  const showProgress = progressPrinter(name, size ?? Number(response.headers.get("content-length")));

  async function* counted(): AsyncGenerator<Uint8Array> {
    let received = resumed ? kept : 0;
    for await (const chunk of response.body as unknown as AsyncIterable<Uint8Array>) {
      showProgress((received += chunk.length));
      yield chunk;
    }
  }
  try {
    await pipeline(counted, createWriteStream(partial, { flags: resumed ? "a" : "w" }));
  } catch (error) {
    throw new Error(
      `The download of ${url} broke off (${reasonOf(error)}). Run the command again to go on.`,
      {
        cause: error,
      },
    );
  }
}

// Whole lines, because the editor prints its address to the same terminal meanwhile.
function progressPrinter(name: string, total: number): (received: number) => void {
  let shown = 0;
  return (received) => {
    const percent = total > 0 ? Math.floor((received / total) * 20) * 5 : 0;
    if (percent <= shown) return;
    shown = percent;
    console.log(`  ${name}: ${percent}% of ${formatSize(total)}`);
  };
}

async function sha256Of(file: string): Promise<string> {
  const hash = createHash("sha256");
  await pipeline(createReadStream(file), hash);
  return hash.digest("hex");
}
