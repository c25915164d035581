import { mkdirSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import { cacheFolder } from "./paths";

const MODEL_VARIABLE = /^(ANTHROPIC_|OPENAI_|OLLAMA_|LLAMA_|HF_TOKEN$|TALLY_(API_KEY|BASE_URL|MODEL))/;
const HOME_VARIABLE = /^XDG_(CONFIG|DATA|STATE|CACHE)_HOME$/;

export function withoutVariables(env: NodeJS.ProcessEnv, names: RegExp): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !names.test(name)));
}

/** An environment in which a test can reach neither the developer's model nor their settings. */
export function testEnvironment(scratchHome: string): NodeJS.ProcessEnv {
  mkdirSync(scratchHome, { recursive: true });
  return {
    ...withoutVariables(withoutVariables(process.env, MODEL_VARIABLE), HOME_VARIABLE),
    HOME: scratchHome,
    USERPROFILE: scratchHome,
    // Otherwise a test that connects would look at the developer's own servers.
    TALLY_LOCAL_SERVERS: "",
    TALLY_CACHE_DIR: cacheFolder(),
    // A version manager's `node` shim needs the real home folder.
    PATH: [dirname(process.execPath), process.env.PATH].join(delimiter),
    npm_config_update_notifier: "false",
  };
}
