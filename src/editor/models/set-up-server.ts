import * as vscode from "vscode";
import {
  ANTHROPIC_URL,
  DEFAULT_MODEL,
  type HttpProviderName,
  isVendor,
  normalizeBaseUrl,
} from "../../models/endpoint";
import type { ModelInfo } from "../../models/model";
import { probeServer, testConnection } from "../../models/provider";
import { plainText } from "../plain-text";
import { NO_KEY, type Server } from "../settings";
import { serverName, useModel } from "./choice";
import {
  askToSendSharedKey,
  ownSecret,
  saveSecret,
  type Secret,
  withSecret,
  wouldGetSharedKey,
} from "./keys";
import { askForModelId, pickAmong } from "./picker";
import { askUntilAccepted, BACK } from "./quick-pick";

// The steps are URL, key, model and test, and nothing is saved before the last. A server that comes with its
// `model` is set up already, and only its key is replaced.

const VENDOR_KEY_PROMPTS: Record<"anthropic" | "openai", string> = {
  anthropic: vscode.l10n.t(
    "Get one from the [Claude Console](https://console.anthropic.com/settings/keys). It is kept in the editor's secret storage.",
  ),
  openai: vscode.l10n.t(
    "Get one from the [OpenAI Platform](https://platform.openai.com/api-keys). It is kept in the editor's secret storage.",
  ),
};

let unfinished: Server | undefined;

/** The server that the user began to connect to, and that the settings do not name yet. */
export function unfinishedServer(): Server | undefined {
  return unfinished;
}

/** The server is tried with no key, so that none is typed for a wrong address. */
export async function startAtUrl(
  secrets: vscode.SecretStorage,
  provider: HttpProviderName,
  value = "",
): Promise<void> {
  const serverAt = (typed: string): Server => ({ provider, url: normalizeBaseUrl(typed, provider) });
  const typed = await askUntilAccepted({
    title: vscode.l10n.t("Base URL"),
    placeholder: provider === "openai" ? "http://127.0.0.1:8000/v1" : "http://127.0.0.1:8000",
    prompt: vscode.l10n.t("The address of the server's API."),
    value,
    async tryOut(text) {
      const { failure } = await probeServer((unfinished = serverAt(text)));
      return failure?.of === "connection" ? failure.message : undefined;
    },
  });
  if (typeof typed !== "string") return;
  const server = serverAt(typed);
  const hasKey = (await ownSecret(secrets, server)) !== NO_KEY;
  const sendsShared = !hasKey && wouldGetSharedKey(server) && (await askToSendSharedKey(server));
  if (sendsShared) await startWithSecret(secrets, server, undefined);
  else if (sendsShared === false) await startAtKey(secrets, server);
}

/** Asks for a key only if the server does not take this one. */
export async function startWithSecret(
  secrets: vscode.SecretStorage,
  server: Server,
  secret: Secret,
): Promise<void> {
  unfinished = server;
  const { models, failure } = await inProgress(
    vscode.l10n.t("Asking {0} for its models…", serverName(server)),
    probeServer(withSecret(server, secret)),
  );
  await (failure ? startAtKey(secrets, server, failure.message) : finish(secrets, server, secret, models));
}

export async function startAtKey(
  secrets: vscode.SecretStorage,
  server: Server,
  problem?: string,
): Promise<void> {
  if (!server.model) unfinished = server;
  const own = await ownSecret(secrets, server);
  const needsKey = !!server.model || (isVendor(server) && own === NO_KEY);
  let models: ModelInfo[] = [];
  const typed = await askUntilAccepted({
    title: vscode.l10n.t("API key for {0}", plainText(serverName(server))),
    prompt: keyPrompt(server, own),
    password: true,
    problem,
    canGoBack: hasUrlStep(server),
    async tryOut(key) {
      if (needsKey && !key) throw new Error(vscode.l10n.t("Enter the key."));
      const probed = await probeServer(withSecret(server, key || own));
      models = probed.models;
      return probed.failure?.message;
    },
  });
  // A key that was typed for this URL does not go along to the next.
  if (typed === BACK) await startAtUrl(secrets, server.provider, server.url);
  else if (typed !== undefined) await finish(secrets, server, typed || own, models);
}

function hasUrlStep(server: Server): boolean {
  return !server.model && !isVendor(server);
}

function keyPrompt(server: Server, own: Secret): string {
  if (isVendor(server)) return VENDOR_KEY_PROMPTS[server.url === ANTHROPIC_URL ? "anthropic" : "openai"];
  if (server.model) return vscode.l10n.t("It is tested now, and kept in the editor's secret storage.");
  return own === NO_KEY
    ? vscode.l10n.t("Leave it empty if the server needs none.")
    : vscode.l10n.t("Leave it empty to keep the key that this server has.");
}

async function finish(
  secrets: vscode.SecretStorage,
  server: Server,
  secret: Secret,
  models: ModelInfo[],
): Promise<void> {
  const model = server.model ? { id: server.model } : await chooseModel(server, models);
  if (!model) return;
  const endpoint = withSecret(server, secret);
  try {
    await inProgress(vscode.l10n.t("Testing {0}…", model.id), testConnection(endpoint, model.id));
    void vscode.window.showInformationMessage(
      vscode.l10n.t("Tally is connected: {0} answered.", plainText(model.id)),
    );
  } catch (error) {
    const { message } = error as Error;
    const safe = endpoint.key && endpoint.key.length > 8 ? message.replaceAll(endpoint.key, "…") : message;
    const enterKey = vscode.l10n.t("Enter a Key");
    const changeUrl = vscode.l10n.t("Change the URL");
    const choice = await vscode.window.showErrorMessage(
      vscode.l10n.t("Not saved. {0}", plainText(safe)),
      enterKey,
      ...(hasUrlStep(server) ? [changeUrl] : []),
      vscode.l10n.t("Save Anyway"),
    );
    if (choice === enterKey) return startAtKey(secrets, server);
    if (choice === changeUrl) return startAtUrl(secrets, server.provider, server.url);
    if (!choice) return;
  }
  await saveSecret(secrets, server, secret);
  if (server.model) return;
  unfinished = undefined;
  await useModel(secrets, server, model);
}

async function chooseModel({ url }: Server, models: ModelInfo[]): Promise<ModelInfo | undefined> {
  if (models.length > 0) return pickAmong(models);
  const id = await askForModelId(url === ANTHROPIC_URL ? DEFAULT_MODEL : "");
  return id ? { id } : undefined;
}

/** Not a notification: the editor holds back one that follows several others closely, as the result would. */
function inProgress<Result>(title: string, work: Promise<Result>): Thenable<Result> {
  const options = { location: vscode.ProgressLocation.Window, title: plainText(title) };
  return vscode.window.withProgress(options, () => work);
}
