import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import type { ModelInfo } from "../../models/model";
import { within } from "../../tools/within";

/** The editor has long given these out, though its published types do not have them yet. */
type LanguageModel = vscode.LanguageModelChat & {
  capabilities?: { supportsToolCalling?: boolean; supportsImageToText?: boolean };
};

export const EDITOR_SOURCE = { provider: "editor", url: "vscode.lm" } as const;
/** These vendors list the models of other agents, and answer no request. */
const NEVER_ANSWER = /^(agent-host-|copilotcli$)/;
const LIST_WAIT_MS = 60_000;
const ASK_EVERY_MS = 500;

/** Two vendors may offer the same id. */
function idOf({ vendor, id }: LanguageModel): string {
  return `${vendor}/${id}`;
}

export function callsTools({ capabilities }: LanguageModel): boolean {
  return capabilities?.supportsToolCalling !== false;
}

/** Those that an agent can work with. */
export async function listEditorModels(): Promise<ModelInfo[]> {
  const models: LanguageModel[] = await vscode.lm.selectChatModels().then(undefined, () => []);
  return models
    .filter((model) => callsTools(model) && !NEVER_ANSWER.test(model.vendor))
    .map((model) => ({
      id: idOf(model),
      name: model.name,
      // The reply's own room is not given, so it is taken from this.
      contextWindow: model.maxInputTokens > 0 ? model.maxInputTokens : undefined,
      images: model.capabilities?.supportsImageToText ?? false,
      efforts: [],
    }));
}

/**
 * An extension offers its models only once it has started and signed in. Missing if `signal` aborts before that.
 * VS Code 1.114 never fires `onDidChangeChatModels`, so the editor is asked again and again.
 */
export async function modelOnceOffered(id: string, signal: AbortSignal): Promise<LanguageModel | undefined> {
  const [vendor] = id.split("/");
  while (!signal.aborted) {
    const models = await within(
      Promise.resolve(vscode.lm.selectChatModels({ vendor })),
      LIST_WAIT_MS,
      signal,
    );
    const found = models?.find((model) => idOf(model) === id);
    if (found) return found;
    await sleep(ASK_EVERY_MS, undefined, { signal }).catch(() => undefined);
  }
  return undefined;
}
