import * as vscode from "vscode";
import { type HttpEndpoint, resolveEndpoint, SetupError } from "../../models/endpoint";
import { plainText } from "../plain-text";
import { configuredEndpoint, NO_KEY, secretName, type Server, withWorkspaceId } from "../settings";
import { serverName } from "./choice";

/** What the secret storage holds for a server: its key, `NO_KEY`, or nothing, which leaves it to the environment. */
export type Secret = string | undefined;

export function withSecret({ provider, url }: Server, secret: Secret): HttpEndpoint {
  const endpoint = resolveEndpoint(url, withWorkspaceId(), provider);
  if (secret === undefined) return endpoint;
  return { ...endpoint, key: secret === NO_KEY ? undefined : secret };
}

export function saveSecret(secrets: vscode.SecretStorage, { url }: Server, secret: Secret): Thenable<void> {
  return secret === undefined ? secrets.delete(secretName(url)) : secrets.store(secretName(url), secret);
}

/** The other variables say which server their key is for. This one does not. */
export function withoutSharedKey(): NodeJS.ProcessEnv {
  return { ...process.env, TALLY_API_KEY: "" };
}

function hasOwnVariable({ provider, url }: Server): boolean {
  return resolveEndpoint(url, withoutSharedKey(), provider).key !== undefined;
}

export function wouldGetSharedKey(server: Server): boolean {
  return !hasOwnVariable(server) && withSecret(server, undefined).key !== undefined;
}

/** What the server gets if the user types no key. It is never `TALLY_API_KEY`. */
export async function ownSecret(secrets: vscode.SecretStorage, server: Server): Promise<Secret> {
  const stored = await secrets.get(secretName(server.url));
  return stored !== undefined || hasOwnVariable(server) ? stored : NO_KEY;
}

/** Undefined if the question was closed. */
export async function askToSendSharedKey(server: Server): Promise<boolean | undefined> {
  const picked = await vscode.window.showQuickPick(
    [
      { label: vscode.l10n.t("No, it is for another server"), sends: false },
      { label: vscode.l10n.t("Yes, send it to this server"), sends: true },
    ],
    {
      title: plainText(serverName(server)),
      placeHolder: vscode.l10n.t("Is the key in TALLY_API_KEY meant for this server?"),
      ignoreFocusOut: true,
    },
  );
  return picked?.sends;
}

/** Before a switch to this server. False if the user backed out. */
export async function settleSharedKey(secrets: vscode.SecretStorage, server: Server): Promise<boolean> {
  if (!wouldGetSharedKey(server) || (await secrets.get(secretName(server.url))) !== undefined) return true;
  const sends = await askToSendSharedKey(server);
  if (sends === false) await saveSecret(secrets, server, NO_KEY);
  return sends !== undefined;
}

export async function removeApiKey(secrets: vscode.SecretStorage): Promise<void> {
  const { provider = "anthropic", url } = await configuredEndpoint(secrets);
  if (provider === "editor") {
    throw new SetupError(
      vscode.l10n.t('The editor\'s own models need no key. For others, run "Tally: Connect to a Server".'),
    );
  }
  const server = { provider, url };
  const isStored = ((await secrets.get(secretName(url))) ?? NO_KEY) !== NO_KEY;
  // TALLY_API_KEY may be another server's, and must not take the removed key's place.
  if (isStored) await saveSecret(secrets, server, wouldGetSharedKey(server) ? NO_KEY : undefined);
  void vscode.window.showInformationMessage(
    plainText(
      isStored
        ? vscode.l10n.t("Removed the key for {0}.", url)
        : vscode.l10n.t("No key is stored for {0}.", url),
    ),
  );
}
