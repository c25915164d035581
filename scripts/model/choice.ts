import type { Settings } from "../editor/profile";
import { findRunningServer, firstChatModel, toBaseUrl, type ServedModel } from "./servers";

export interface ModelChoice {
  description: string;
  settings: Settings;
}

/** A model that needs no download and no server of ours. What the user names outranks what is found. */
export async function findReadyModel(): Promise<ModelChoice | undefined> {
  const { TALLY_BASE_URL, TALLY_MODEL, TALLY_GGUF, TALLY_API_KEY, ANTHROPIC_API_KEY } = process.env;
  if (TALLY_BASE_URL) {
    const baseUrl = toBaseUrl(TALLY_BASE_URL);
    const model = TALLY_MODEL || (await firstChatModel(baseUrl))?.id;
    if (typeof model !== "string") {
      throw new Error(`${baseUrl} lists no model. Check TALLY_BASE_URL, or name the model in TALLY_MODEL.`);
    }
    return choiceOf({ baseUrl, model });
  }
  if (TALLY_GGUF) return undefined;
  if (ANTHROPIC_API_KEY) {
    return {
      description: `${TALLY_MODEL || "Claude"}, with the key in ANTHROPIC_API_KEY`,
      settings: TALLY_MODEL ? { "tally.model": TALLY_MODEL } : {},
    };
  }
  const running = await findRunningServer();
  if (running) return choiceOf({ ...running, model: TALLY_MODEL || running.model });
  if (TALLY_API_KEY)
    console.log("TALLY_API_KEY is set, but TALLY_BASE_URL does not say which server it is for.");
  return undefined;
}

export function choiceOf({ baseUrl, model }: ServedModel): ModelChoice {
  return {
    description: `${model} at ${baseUrl}`,
    settings: { "tally.baseUrl": baseUrl, "tally.model": model },
  };
}
