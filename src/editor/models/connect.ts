import * as vscode from "vscode";
import { type HttpProviderName, isSetUp, SetupError, VENDORS } from "../../models/endpoint";
import { findLocalServers } from "../../models/local-servers";
import { plainText } from "../plain-text";
import { configuredEndpoint, configuredModel, NO_KEY, type Server } from "../settings";
import { isSameSource, knownServers, serverName, useModel } from "./choice";
import { ownSecret } from "./keys";
import { EDITOR_SOURCE, listEditorModels } from "./language-models";
import { pickAmong } from "./picker";
import { SEPARATOR } from "./quick-pick";
import { startAtKey, startAtUrl, startWithSecret, unfinishedServer } from "./set-up-server";

interface Way extends vscode.QuickPickItem {
  connect?(): Promise<void>;
}

/** Asks which server the key is for, unless only one can be meant. No server is assumed by default. */
export async function setApiKey(secrets: vscode.SecretStorage): Promise<void> {
  const endpoint = await configuredEndpoint(secrets);
  const unfinished = unfinishedServer();
  const known = knownServers({ endpoint, model: configuredModel() });
  const isInUse = (server: Server): boolean => isSetUp(endpoint) && isSameSource(server, endpoint);
  const servers = unfinished
    ? [unfinished, ...known.filter((each) => !isSameSource(each, unfinished))]
    : known;
  const [first, ...others] = servers;
  if (!first) return connectServer(secrets);
  if (others.length === 0 && (unfinished || isInUse(first))) return startAtKey(secrets, first);

  const ways: Way[] = [
    ...servers.map((server) => ({
      label: plainText(serverName(server)),
      description:
        server === unfinished
          ? vscode.l10n.t("being set up")
          : isInUse(server)
            ? vscode.l10n.t("in use")
            : undefined,
      connect: () => startAtKey(secrets, server),
    })),
    SEPARATOR,
    { label: vscode.l10n.t("Connect to a server…"), connect: () => connectServer(secrets) },
  ];
  const title = vscode.l10n.t("Which server is the key for?");
  await (await vscode.window.showQuickPick(ways, { title, ignoreFocusOut: true }))?.connect?.();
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
    ...found.map(({ name, endpoint: { url } }) => ({
      label: plainText(name),
      description: vscode.l10n.t("running at {0}", new URL(url).host),
      connect: () => connectLocal(secrets, { provider: "openai", url }),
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
      connect: () => startAtUrl(secrets, "openai"),
    },
    {
      label: vscode.l10n.t("Another server, Anthropic-compatible"),
      description: "/v1/messages",
      connect: () => startAtUrl(secrets, "anthropic"),
    },
    ...(found.length === 0 ? [SEPARATOR, lookAgain] : []),
  ];
}

async function connectLocal(secrets: vscode.SecretStorage, server: Server): Promise<void> {
  await startWithSecret(secrets, server, await ownSecret(secrets, server));
}

async function connectVendor(secrets: vscode.SecretStorage, provider: HttpProviderName): Promise<void> {
  const server = { provider, url: VENDORS[provider].url };
  const secret = await ownSecret(secrets, server);
  await (secret === NO_KEY ? startAtKey(secrets, server) : startWithSecret(secrets, server, secret));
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
