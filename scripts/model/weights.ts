import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { download, formatSize, request, type Download } from "../install/download";
import { cacheFolder, startingFolder } from "../system/paths";

// Small enough for a laptop's CPU, trained to call tools, and under the Apache 2.0 licence.
const DEFAULT_MODEL = "Qwen/Qwen3-1.7B-GGUF/Qwen3-1.7B-Q8_0.gguf";
const HUB_FILE = /^(?<repository>\w[\w.-]*\/\w[\w.-]*)\/(?<file>(\w[\w.-]*\/)*\w[\w.-]*\.gguf)$/;

/** The path of a GGUF file: the one that TALLY_GGUF names, or the default, downloaded on first use. */
export async function ensureWeights(): Promise<string> {
  const name = process.env.TALLY_GGUF || DEFAULT_MODEL;
  const local = resolve(startingFolder(), name);
  if (existsSync(local)) return local;
  const { repository, file } = HUB_FILE.exec(name)?.groups ?? {};
  if (!repository || !file) {
    throw new Error(`TALLY_GGUF is "${name}", which is neither a file nor OWNER/REPOSITORY/FILE.gguf.`);
  }
  const target = join(cacheFolder(), "models", name);
  if (existsSync(target)) return target;

  const hub = (process.env.HF_ENDPOINT || "https://huggingface.co").replace(/\/+$/, "");
  const url = `${hub}/${repository}/resolve/main/${file}`;
  const { size, sha256 } = await describeFile(url);
  const what = `${repository} (${size === undefined ? "size unknown" : formatSize(size)})`;
  if (process.stdin.isTTY && !(await confirm(`Download ${what} and run it with llama.cpp? [Y/n] `))) {
    throw new Error("The download was declined.");
  }
  console.log(`Downloading ${what} to ${target}`);
  await download({ url, target, size, sha256 });
  return target;
}

// The hub answers with a redirect to its storage, and only that redirect carries the checksum.
async function describeFile(url: string): Promise<Pick<Download, "size" | "sha256">> {
  const head = { method: "HEAD", signal: AbortSignal.timeout(30_000) };
  const { headers } = await request(url, { ...head, redirect: "manual" });
  const size = headers.get("x-linked-size") ?? (await request(url, head)).headers.get("content-length");
  return {
    size: Number(size) || undefined,
    sha256: /\b[0-9a-f]{64}\b/.exec(headers.get("x-linked-etag") ?? "")?.[0],
  };
}

async function confirm(question: string): Promise<boolean> {
  process.stdout.write(question);
  // Not as a terminal, where readline would take Ctrl+C for itself.
  const lines = createInterface({ input: process.stdin, terminal: false });
  try {
    for await (const answer of lines) return /^(y|yes|)$/i.test(answer.trim());
    return false;
  } finally {
    lines.close();
  }
}
