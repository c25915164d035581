import * as vscode from "vscode";
import {
  ANTHROPIC_URL,
  DEFAULT_MODEL,
  type HttpEndpoint,
  type HttpProviderName,
  isSetUp,
  normalizeBaseUrl,
  SetupError,
  VENDORS,
} from "../../models/endpoint";
import { findLocalServers, type LocalServer } from "../../models/local-servers";
import type { ModelInfo } from "../../models/model";
import { listModels, testConnection } from "../../models/provider";
import { plainText } from "../plain-text";
import { configuredEndpoint, configuredModel, endpointFor, NO_KEY, secretName } from "../settings";
import { serverName, useModel } from "./choice";
import { EDITOR_SOURCE, listEditorModels } from "./language-models";
import { askForModelId, describeModel } from "./picker";
import { SEPARATOR } from "./quick-pick";

interface Way extends vscode.QuickPickItem {
  connect?(): Promise<void>;
}

const KEY_PROMPTS: Record<HttpProviderName, string> = {
  anthropic: vscode.l10n.t(
    "Get one from the [Claude Console](https://console.anthropic.com/settings/keys). It is kept in the editor's secret storage.",
  ),
  openai: vscode.l10n.t(
    "Get one from the [OpenAI Platform](https://platform.openai.com/api-keys). It is kept in the editor's secret storage.",
  ),
};

export async function setApiKey(secrets: vscode.SecretStorage): Promise<void> {
  const endpoint = await endpointWithKey(secrets);
  const key = await askForKeyOf(endpoint);
  const tested = key && (await tryOut({ ...endpoint, key }, configuredModel()));
  if (tested && tested.key) await secrets.store(secretName(tested.url), tested.key);
}

export async function removeApiKey(secrets: vscode.SecretStorage): Promise<void> {
  const { url } = await endpointWithKey(secrets);
  const isStored = ((await secrets.get(secretName(url))) ?? NO_KEY) !== NO_KEY;
  if (isStored) await secrets.delete(secretName(url));
  void vscode.window.showInformationMessage(
    plainText(
      isStored
        ? vscode.l10n.t("Removed the key for {0}.", url)
        : vscode.l10n.t("No key is stored for {0}.", url),
    ),
  );
}

async function endpointWithKey(secrets: vscode.SecretStorage): Promise<HttpEndpoint> {
  const endpoint = await configuredEndpoint(secrets);
  if (endpoint.provider !== "editor") return endpoint;
  throw new SetupError(
    vscode.l10n.t('The editor\'s own models need no key. For others, run "Tally: Connect to a Server".'),
  );
}

/** This is the only place that looks for servers on the usual ports. */
export async function connectServer(secrets: vscode.SecretStorage): Promise<void> {
  const way = await vscode.window.showQuickPick(waysToConnect(secrets), {
    title: vscode.l10n.t("Connect to a server"),
    placeHolder: vscode.l10n.t("Where does the model run?"),
    // The user may go and start one.
    ignoreFocusOut: true,
  });
  await way?.connect?.();
}

async function waysToConnect(secrets: vscode.SecretStorage): Promise<Way[]> {
  const found = await findLocalServers(
    (message) => void vscode.window.showWarningMessage(plainText(message)),
  );
  const lookAgain = {
    label: vscode.l10n.t("Look again"),
    description: vscode.l10n.t("no Ollama, LM Studio or llama.cpp with a model was found on this machine"),
    connect: () => connectServer(secrets),
  };
  return [
    ...found.map((server) => ({
      label: plainText(server.name),
      description: vscode.l10n.t("running at {0}", new URL(server.endpoint.url).host),
      connect: () => connectLocal(secrets, server),
    })),
    SEPARATOR,
    {
      label: "Anthropic API",
      description: vscode.l10n.t("needs a key"),
      connect: () => connectVendor(secrets, "anthropic"),
    },
    {
      label: "OpenAI API",
      description: vscode.l10n.t("needs a key"),
      connect: () => connectVendor(secrets, "openai"),
    },
    {
      label: vscode.l10n.t("The editor's own models"),
      description: vscode.l10n.t("from GitHub Copilot or another extension"),
      connect: () => connectEditor(secrets),
    },
    SEPARATOR,
    {
      label: vscode.l10n.t("Another server, OpenAI-compatible"),
      description: "/chat/completions",
      connect: () => connectOther(secrets, "openai"),
    },
    {
      label: vscode.l10n.t("Another server, Anthropic-compatible"),
      description: "/v1/messages",
      connect: () => connectOther(secrets, "anthropic"),
    },
    ...(found.length === 0 ? [SEPARATOR, lookAgain] : []),
  ];
}

/** The environment's key is meant for some other server, so it is not sent to one that was merely found. */
async function connectLocal(secrets: vscode.SecretStorage, { endpoint, models }: LocalServer): Promise<void> {
  const stored = await secrets.get(secretName(endpoint.url));
  await finish(secrets, { ...endpoint, key: stored === NO_KEY ? undefined : stored }, undefined, models);
}

async function connectVendor(secrets: vscode.SecretStorage, provider: HttpProviderName): Promise<void> {
  const known = await endpointFor(secrets, { provider, url: VENDORS[provider].url });
  const key = isSetUp(known) ? known.key : await askForKey(KEY_PROMPTS[provider]);
  if (key) await finish(secrets, { ...known, key }, known.key);
}

async function connectOther(secrets: vscode.SecretStorage, provider: HttpProviderName): Promise<void> {
  const url = await vscode.window.showInputBox({
    title: vscode.l10n.t("Base URL"),
    placeHolder: provider === "openai" ? "http://127.0.0.1:8000/v1" : "http://127.0.0.1:8000",
    prompt: vscode.l10n.t("The address of the server's API."),
    ignoreFocusOut: true,
    validateInput: problemWithUrl,
  });
  if (!url) return;
  const known = await endpointFor(secrets, { provider, url });
  const isStored = (await secrets.get(secretName(known.url))) !== undefined;
  const key = await askForKey(
    !known.key
      ? vscode.l10n.t("Leave it empty if the server needs none.")
      : isStored
        ? vscode.l10n.t("Leave it empty to keep the key that is stored for this server.")
        : vscode.l10n.t("Leave it empty to send this server the key from the editor's environment."),
  );
  if (key !== undefined) await finish(secrets, { ...known, key: key || known.key }, known.key);
}

/** No request is made to test it: it could count against a quota, and the editor asks for consent at the first. */
async function connectEditor(secrets: vscode.SecretStorage): Promise<void> {
  const models = await listEditorModels();
  if (models.length === 0) {
    throw new SetupError(
      vscode.l10n.t(
        "The editor offers no model that can call tools. Install an extension that provides one, sign in to it, and try again.",
      ),
    );
  }
  const model = await pickAmong(models);
  if (model) await useModel(secrets, EDITOR_SOURCE, model);
}

/** Nothing is saved until the test has passed. `knownKey` needs no saving, as it is stored or the environment's. */
async function finish(
  secrets: vscode.SecretStorage,
  endpoint: HttpEndpoint,
  knownKey: string | undefined,
  listed?: ModelInfo[],
): Promise<void> {
  const models =
    listed ??
    (await inProgress(
      vscode.l10n.t("Asking {0} for its models…", serverName(endpoint)),
      listModels(endpoint),
    ));
  const model = models.length > 0 ? await pickAmong(models) : await typeModel(endpoint);
  const tested = model && (await tryOut(endpoint, model.id));
  if (!tested) return;
  if (!tested.key || tested.key !== knownKey)
    await secrets.store(secretName(tested.url), tested.key ?? NO_KEY);
  await useModel(secrets, tested, model);
}

async function pickAmong(models: ModelInfo[]): Promise<ModelInfo | undefined> {
  const items = models.map((model) => ({
    model,
    label: plainText(model.name || model.id),
    description: describeModel(model),
  }));
  const options = { title: vscode.l10n.t("Model"), matchOnDescription: true, ignoreFocusOut: true };
  return (await vscode.window.showQuickPick(items, options))?.model;
}

async function typeModel({ url }: HttpEndpoint): Promise<ModelInfo | undefined> {
  const id = await askForModelId(url === ANTHROPIC_URL ? DEFAULT_MODEL : "");
  return id ? { id } : undefined;
}

function problemWithUrl(text: string): string | undefined {
  try {
    return void normalizeBaseUrl(text);
  } catch (error) {
    return (error as Error).message;
  }
}

async function askForKey(prompt: string): Promise<string | undefined> {
  return (
    await vscode.window.showInputBox({
      title: vscode.l10n.t("API key"),
      prompt,
      password: true,
      ignoreFocusOut: true,
    })
  )?.trim();
}

function askForKeyOf({ url }: HttpEndpoint): Promise<string | undefined> {
  return askForKey(
    vscode.l10n.t(
      "The key for {0}. It is tested now, and kept in the editor's secret storage.",
      plainText(url),
    ),
  );
}

/** Not a notification: the editor holds back one that follows several others closely, as the result would. */
function inProgress<Result>(title: string, work: Promise<Result>): Thenable<Result> {
  const options = { location: vscode.ProgressLocation.Window, title: plainText(title) };
  return vscode.window.withProgress(options, () => work);
}

/** The endpoint to save, with the key that was last entered. The user may keep one that failed, as the cause may pass. */
async function tryOut(endpoint: HttpEndpoint, model: string): Promise<HttpEndpoint | undefined> {
  try {
    await inProgress(vscode.l10n.t("Testing {0}…", model), testConnection(endpoint, model));
    void vscode.window.showInformationMessage(
      vscode.l10n.t("Tally is connected: {0} answered.", plainText(model)),
    );
    return endpoint;
  } catch (error) {
    const { message } = error as Error;
    const safe = endpoint.key && endpoint.key.length > 8 ? message.replaceAll(endpoint.key, "…") : message;
    const [enterKey, keep] = [vscode.l10n.t("Enter a Key"), vscode.l10n.t("Save Anyway")];
    const choice = await vscode.window.showErrorMessage(
      vscode.l10n.t("Not saved. {0}", plainText(safe)),
      enterKey,
      keep,
    );
    if (choice === keep) return endpoint;
    const key = choice && (await askForKeyOf(endpoint));
    return key ? tryOut({ ...endpoint, key }, model) : undefined;
  }
}
