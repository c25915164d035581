import * as vscode from "vscode";
import type { ModelInfo } from "../../models/model";

/** The editor has long given these out, though its published types do not have them yet. */
type LanguageModel = vscode.LanguageModelChat & {
  capabilities?: { supportsToolCalling?: boolean; supportsImageToText?: boolean };
};

export const EDITOR_SOURCE = { provider: "editor", url: "vscode.lm" } as const;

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
  return models.filter(callsTools).map((model) => ({
    id: idOf(model),
    name: model.name,
    // The reply's own room is not given, so it is taken from this.
    contextWindow: model.maxInputTokens > 0 ? model.maxInputTokens : undefined,
    images: model.capabilities?.supportsImageToText ?? false,
    efforts: [],
  }));
}

/** An extension offers its models only once it has started and signed in. Missing if `signal` aborts before that. */
export function modelOnceOffered(id: string, signal: AbortSignal): Promise<LanguageModel | undefined> {
  const [vendor] = id.split("/");
  let changes: vscode.Disposable | undefined;
  let giveUp = (): void => undefined;
  return new Promise<LanguageModel | undefined>((resolve, reject) => {
    const look = (): void =>
      void vscode.lm.selectChatModels({ vendor }).then((models) => {
        const found = models.find((model) => idOf(model) === id);
        if (found) resolve(found);
      }, reject);
    giveUp = () => resolve(undefined);
    if (signal.aborted) return giveUp();
    signal.addEventListener("abort", giveUp);
    changes = vscode.lm.onDidChangeChatModels(look);
    look();
  }).finally(() => {
    changes?.dispose();
    signal.removeEventListener("abort", giveUp);
  });
}
