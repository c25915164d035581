import { once } from "node:events";
import { createServer, type AddressInfo } from "node:net";
import { basename, join } from "node:path";
import { listModels } from "../../src/models/provider";
import { ensureCondaPackage } from "../install/conda";
import { lastLines, startProcess, waitUntilReady } from "../system/processes";
import { findProgram } from "../system/programs";
import type { ServedModel } from "./choice";

const PACKAGE = "llama.cpp>=9222";
// The system prompt, the tools and a few files have to fit.
const CONTEXT_TOKENS = "16384";

export async function serveWithLlama(weights: string): Promise<ServedModel> {
  const program = await ensureLlamaServer();
  const port = String(await freePort());
  const endpoint = { provider: "openai", url: `http://127.0.0.1:${port}/v1` } as const;
  const model = basename(weights, ".gguf");
  console.log(`Loading ${model} in llama.cpp.`);
  const server = startProcess(program, [
    ...["--model", weights, "--alias", model, "--host", "127.0.0.1", "--port", port],
    ...["--ctx-size", process.env.LLAMA_ARG_CTX_SIZE || CONTEXT_TOKENS, "--parallel", "1", "--jinja"],
  ]);
  await waitUntilReady("llama-server", server, 300, async () => (await listModels(endpoint))[0]);
  void server.exited.then((code) => {
    console.log(`llama-server ended with exit code ${code}, so the chat has no model.${lastLines(server)}`);
  });
  return { endpoint, model };
}

async function ensureLlamaServer(): Promise<string> {
  const installed = findProgram(["llama-server"]);
  if (installed) return installed;
  const prefix = await ensureCondaPackage("llama.cpp", PACKAGE);
  return join(prefix, process.platform === "win32" ? "Library/bin/llama-server.exe" : "bin/llama-server");
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
