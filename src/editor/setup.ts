import * as vscode from "vscode";
import { DEFAULT_SETTINGS } from "../agent/settings";
import { ANTHROPIC_URL, type Endpoint, normalizeBaseUrl } from "../models/endpoint";
import { listModels, testConnection } from "../models/provider";
import { plainText } from "./plain-text";
import { configuredModel, endpointFor, secretName } from "./settings";

const SERVERS = [
  { label: "Ollama", description: "http://127.0.0.1:11434" },
  { label: "LM Studio", description: "http://127.0.0.1:1234" },
  { label: "llama.cpp", description: "http://127.0.0.1:8080" },
  { label: "Anthropic API", description: ANTHROPIC_URL },
  { label: "Another server", description: "" },
];

export async function setApiKey(secrets: vscode.SecretStorage): Promise<void> {
  const { url } = await endpointFor(secrets);
  const key = await askForKey(
    `The key for ${url}. It is tested now, and kept in the editor's secret storage.`,
  );
  if (key && (await passesTest({ url, key }, configuredModel()))) await secrets.store(secretName(url), key);
}

export async function removeApiKey(secrets: vscode.SecretStorage): Promise<void> {
  const { url } = await endpointFor(secrets);
  const isStored = (await secrets.get(secretName(url))) !== undefined;
  await secrets.delete(secretName(url));
  void vscode.window.showInformationMessage(
    isStored ? `Removed the key for ${url}.` : `No key is stored for ${url}.`,
  );
}

export async function connectServer(secrets: vscode.SecretStorage): Promise<void> {
  const server = await vscode.window.showQuickPick(SERVERS, { title: "Connect to a server" });
  const typed =
    server &&
    (await vscode.window.showInputBox({
      title: "Base URL",
      value: server.description,
      prompt: "A server that has /v1/messages.",
      ignoreFocusOut: true,
      validateInput: problemWithUrl,
    }));
  if (!typed) return;
  const known = await endpointFor(secrets, typed);
  const key = await askForKey(
    known.key ? "Leave it empty to keep the key that Tally has." : "Leave it empty if the server needs none.",
  );
  if (key === undefined) return;
  const endpoint = { url: known.url, key: key || known.key };
  const model = await pickModel(endpoint);
  if (!model || !(await passesTest(endpoint, model))) return;
  if (key) await secrets.store(secretName(endpoint.url), key);
  const settings = vscode.workspace.getConfiguration("tally");
  await settings.update("model", model, vscode.ConfigurationTarget.Global);
  await settings.update("baseUrl", endpoint.url, vscode.ConfigurationTarget.Global);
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
    await vscode.window.showInputBox({ title: "API key", prompt, password: true, ignoreFocusOut: true })
  )?.trim();
}

async function pickModel(endpoint: Endpoint): Promise<string | undefined> {
  const models = await listModels(endpoint);
  if (models.length > 0) {
    const items = models.map(({ id }) => ({ id, label: plainText(id) }));
    return (await vscode.window.showQuickPick(items, { title: "Model", ignoreFocusOut: true }))?.id;
  }
  const value = endpoint.url === ANTHROPIC_URL ? DEFAULT_SETTINGS.model : "";
  const prompt = "The server gave no list of models. Type the model's id.";
  return (await vscode.window.showInputBox({ title: "Model", value, prompt, ignoreFocusOut: true }))?.trim();
}

/** Also true when the test fails and the user wants the setup kept, as the cause may be passing. */
async function passesTest(endpoint: Endpoint, model: string): Promise<boolean> {
  try {
    // Not a notification: the editor holds back one that follows several others closely, as the result would.
    const progress = {
      location: vscode.ProgressLocation.Window,
      title: `Testing ${plainText(model)}…`,
    };
    await vscode.window.withProgress(progress, () => testConnection(endpoint, model));
    void vscode.window.showInformationMessage(`Tally is connected: ${plainText(model)} answered.`);
    return true;
  } catch (error) {
    const { message } = error as Error;
    const safe = endpoint.key && endpoint.key.length > 8 ? message.replaceAll(endpoint.key, "…") : message;
    return (
      (await vscode.window.showErrorMessage(`Not saved. ${plainText(safe)}`, "Save Anyway")) !== undefined
    );
  }
}
