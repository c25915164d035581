import * as vscode from "vscode";
import type { AgentSettings } from "../../agent/settings";
import { createMeter } from "../../context/meter";
import { isSetUp } from "../../models/endpoint";
import { priceOf } from "../../models/price";
import type { FromModelParts, ToMeter, ToModelBar } from "../../webview/chat/model-protocol";
import type { ChatPage } from "../chat-view";
import type { CurrentChat } from "../current-chat";
import { readSettings } from "../settings";
import { MODE_NAMES } from "./approval-mode";
import { serverName } from "./names";

/** Keeps the chat's meter and its model and approval buttons up to date. */
export function feedModelParts(
  secrets: vscode.SecretStorage,
  current: CurrentChat,
  page: ChatPage,
): vscode.Disposable {
  /** Missing while they are not valid, which the chat reports elsewhere. */
  let settings: AgentSettings | undefined;
  let reading: Promise<unknown> | undefined;
  let postedMeter = "";

  function postMeter(): void {
    const message = meterMessage(current, settings);
    const json = JSON.stringify(message);
    if (json !== postedMeter) page.post(message);
    postedMeter = json;
  }

  async function refresh(): Promise<void> {
    const mine = (reading = readSettings(secrets).catch(() => undefined));
    const read = await mine;
    if (reading !== mine) return;
    [settings, postedMeter] = [read, ""];
    page.post(barMessage(settings));
    postMeter();
  }

  page.listen<FromModelParts>(({ type }) => type === "watchModel" && refresh());
  return vscode.Disposable.from(
    current.onChange(({ kind }) => reading && (kind === "opened" || kind === "event") && postMeter()),
    secrets.onDidChange(refresh),
    vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration("tally") && refresh()),
  );
}

function barMessage(settings: AgentSettings | undefined): ToModelBar {
  const approval = settings && MODE_NAMES[settings.approval];
  if (!settings || !isSetUp(settings.endpoint)) return { type: "modelBar", approval };
  const { endpoint, model } = settings;
  const effort = endpoint.provider === "editor" ? undefined : settings.effort;
  return { type: "modelBar", choice: { model, server: serverName(endpoint), effort }, approval };
}

function meterMessage({ chat }: CurrentChat, settings: AgentSettings | undefined): ToMeter {
  const meter = chat?.state.meter ?? createMeter();
  const message: ToMeter = { type: "meter", ...meter.read(settings?.prices) };
  if (settings?.spendLimit === undefined) return message;
  const { endpoint, model, prices, spendLimit } = settings;
  const unpriced = priceOf(endpoint.url, model, prices) ? undefined : model;
  return { ...message, limit: { dollars: spendLimit, used: meter.allowanceUsed(prices), unpriced } };
}
