import * as vscode from "vscode";
import type { AgentSettings } from "../../agent/settings";
import { isSetUp } from "../../models/endpoint";
import type { ModelInfo } from "../../models/model";
import { type Effort, EFFORTS } from "../../models/profile";
import { listModels } from "../../models/provider";
import { roundedCount } from "../../text/counts";
import { plainText } from "../plain-text";
import {
  endpointFor,
  rememberedServers,
  saveSettings,
  secretName,
  type Server,
  validSettings,
} from "../settings";
import { isSameSource, knownServers, serverName, type Source, useModel } from "./choice";
import { settleSharedKey, withoutSharedKey } from "./keys";
import { EDITOR_SOURCE, listEditorModels } from "./language-models";
import { marked, pickFrom, SEPARATOR } from "./quick-pick";

interface Offer {
  source: Source & Pick<Server, "model">;
  /** Missing until it has answered. */
  models?: ModelInfo[];
}

interface Item extends vscode.QuickPickItem {
  /** The same each time that the list is drawn. */
  key?: string;
  act?(): unknown;
}

/** Offers the models of each connected server and of the editor, as their lists arrive. False if nothing was picked. */
export async function pickModel(secrets: vscode.SecretStorage, filter = ""): Promise<boolean> {
  // Choosing a model may be how the user mends the settings.
  const settings = await validSettings(secrets);
  const inUse = settings && isSetUp(settings.endpoint) ? settings : undefined;
  const fromServers = knownServers(inUse).map((source): Offer & { source: Server } => ({ source }));
  const fromEditor: Offer = { source: EDITOR_SOURCE };
  const offers =
    inUse?.endpoint.provider === "editor" ? [fromEditor, ...fromServers] : [...fromServers, fromEditor];
  const items = (): Item[] => [
    ...actions(inUse, offers),
    SEPARATOR,
    ...offers.flatMap((offer) => itemsOf(secrets, offer, inUse)),
  ];
  const closed = new AbortController();

  function fill(list: vscode.QuickPick<Item>): void {
    function show(offer: Offer, models: ModelInfo[]): void {
      if (closed.signal.aborted || JSON.stringify(models) === JSON.stringify(offer.models)) return;
      offer.models = models;
      const active = list.activeItems[0];
      list.items = inTheirPlaces(list.items, items());
      // A list that arrives late must not change what Enter would choose.
      const same = list.items.filter(({ key, picked }) => (active ? key === active.key : picked));
      if (same.length > 0) list.activeItems = same;
      list.busy = offers.some((each) => !each.models);
    }
    const askEditor = async (): Promise<void> => show(fromEditor, await listEditorModels());
    const changes = vscode.lm.onDidChangeChatModels(askEditor);
    closed.signal.addEventListener("abort", () => void changes.dispose());
    list.busy = true;
    void askEditor();
    for (const offer of fromServers) {
      // A mere look at another server must not send it the environment's key.
      const isInUse = inUse && isSameSource(inUse.endpoint, offer.source);
      void endpointFor(secrets, offer.source, isInUse ? process.env : withoutSharedKey())
        .then((endpoint) => listModels(endpoint, undefined, closed.signal))
        .catch(() => [])
        .then((models) => show(offer, models));
    }
  }

  const texts = {
    title: vscode.l10n.t("Choose a model"),
    placeholder: vscode.l10n.t("The chat goes on with it from the next turn"),
    value: filter,
  };
  const picked = await pickFrom(texts, items(), fill).finally(() => closed.abort());
  await picked?.act?.();
  return picked !== undefined;
}

/**
 * The editor reports a choice by the row's place, so a row that moved as it was clicked would stand for another.
 * Rows therefore stay where they are, a separator fills the place of one that goes, and new ones come last.
 */
function inTheirPlaces(shown: readonly Item[], wanted: Item[]): Item[] {
  const unplaced = new Map(wanted.flatMap((item) => (item.key === undefined ? [] : [[item.key, item]])));
  const kept = shown.map(({ key = "" }): Item => {
    const item = unplaced.get(key) ?? SEPARATOR;
    unplaced.delete(key);
    return item;
  });
  return unplaced.size > 0 ? [...kept, SEPARATOR, ...unplaced.values()] : kept;
}

function actions(inUse: AgentSettings | undefined, [own]: Offer[]): Item[] {
  const connect: Item = {
    key: "connect",
    label: `$(plug) ${vscode.l10n.t("Connect to a server…")}`,
    act: () => vscode.commands.executeCommand("tally.connectServer"),
  };
  if (!inUse || inUse.endpoint.provider === "editor") return [connect];
  const efforts = own?.models?.find(({ id }) => id === inUse.model)?.efforts;
  if (efforts?.length === 0 && !inUse.effort) return [connect];
  const effort: Item = {
    key: "effort",
    label: `$(lightbulb) ${vscode.l10n.t("Thinking effort…")}`,
    description: inUse.effort ?? vscode.l10n.t("default"),
    act: () => pickEffort(efforts, inUse.effort),
  };
  return [connect, effort];
}

function itemsOf(secrets: vscode.SecretStorage, { source, models }: Offer, inUse?: AgentSettings): Item[] {
  const chosen = inUse && isSameSource(inUse.endpoint, source) ? inUse.model : undefined;
  const last = chosen ?? source.model;
  const first = last === undefined ? [] : [models?.find(({ id }) => id === last) ?? { id: last }];
  const items = [...first, ...(models ?? []).filter(({ id }) => id !== last)].map((model): Item => ({
    key: JSON.stringify([source.provider, source.url, model.id]),
    ...marked(model.name || model.id, model.id === chosen),
    description: describeModel(model, serverName(source)),
    act: () => switchTo(secrets, source, model, chosen !== undefined),
  }));
  if (models?.length === 0 && source.provider !== "editor") {
    items.push({
      key: JSON.stringify([source.provider, source.url]),
      label: `$(warning) ${plainText(serverName(source))}`,
      description: vscode.l10n.t("gave no list of models"),
      act: () => withoutList(secrets, source, chosen !== undefined),
    });
  }
  return items;
}

async function switchTo(
  secrets: vscode.SecretStorage,
  source: Source,
  model: ModelInfo,
  isInUse: boolean,
): Promise<void> {
  const { provider = "anthropic", url } = source;
  if (isInUse || provider === "editor" || (await settleSharedKey(secrets, { provider, url })))
    await useModel(secrets, source, model);
}

export async function pickAmong(models: ModelInfo[]): Promise<ModelInfo | undefined> {
  const items = models.map((model) => ({
    model,
    label: plainText(model.name || model.id),
    description: describeModel(model),
  }));
  const options = { title: vscode.l10n.t("Model"), matchOnDescription: true, ignoreFocusOut: true };
  return (await vscode.window.showQuickPick(items, options))?.model;
}

/** The editor leaves out the separators of a filtered list, so each model names its server. */
function describeModel({ id, name, contextWindow }: ModelInfo, server?: string): string {
  const parts = [
    name && name !== id && id,
    contextWindow && vscode.l10n.t("{0} tokens", roundedCount(contextWindow)),
    server,
  ];
  return plainText(parts.filter(Boolean).join(" · "));
}

async function withoutList(secrets: vscode.SecretStorage, source: Source, isInUse: boolean): Promise<void> {
  const [type, forget] = [
    { label: vscode.l10n.t("Type a model's id…") },
    { label: vscode.l10n.t("Forget this server and its key") },
  ];
  const picked = await vscode.window.showQuickPick(isInUse ? [type] : [type, forget], {
    title: plainText(serverName(source)),
    placeHolder: vscode.l10n.t("It may not be running, may need a key, or may keep no list"),
  });
  if (picked === forget) {
    await saveSettings({ servers: rememberedServers().filter((each) => !isSameSource(each, source)) });
    await secrets.delete(secretName(source.url));
  } else if (picked) {
    const id = await askForModelId();
    if (id) await switchTo(secrets, source, { id }, isInUse);
  }
}

export async function askForModelId(value = ""): Promise<string | undefined> {
  const prompt = vscode.l10n.t("The server gave no list of models. Type the model's id.");
  return (
    await vscode.window.showInputBox({ title: vscode.l10n.t("Model"), value, prompt, ignoreFocusOut: true })
  )?.trim();
}

/** `offered` is missing where the server does not say. */
async function pickEffort(offered: Effort[] | undefined, inUse: Effort | undefined): Promise<void> {
  const placeholder = offered
    ? vscode.l10n.t("More effort is slower and costs more")
    : vscode.l10n.t("The server does not say which of these the model takes");
  const picked = await pickFrom(
    { title: vscode.l10n.t("Thinking effort"), placeholder },
    [undefined, ...(offered ?? EFFORTS)].map((effort) => ({
      effort,
      ...marked(effort ?? vscode.l10n.t("default"), effort === inUse),
      description: effort ? undefined : vscode.l10n.t("the model decides"),
    })),
  );
  if (picked) await saveSettings({ effort: picked.effort });
}
