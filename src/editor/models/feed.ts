import * as vscode from "vscode";
import type { AgentSettings } from "../../agent/settings";
import { isSameTarget } from "../../agent/turn/reported-model";
import { createMeter } from "../../context/meter";
import { isSetUp } from "../../models/endpoint";
import { priceOf } from "../../models/price";
import type { ToMeter, ToModelBar } from "../../webview/chat/protocol";
import type { ChatPage } from "../chat-place";
import type { CurrentChat } from "../current-chat";
import { onSettingsChange, validSettings } from "../settings";
import { MODE_NAMES } from "./approval-mode";
import { serverName } from "./choice";

/** Keeps the chat's meter and its model and approval buttons up to date. */
export function feedModelParts(
  secrets: vscode.SecretStorage,
  current: CurrentChat,
  page: ChatPage,
): vscode.Disposable {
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
    const mine = (reading = validSettings(secrets));
    const read = await mine;
    if (reading !== mine) return;
    [settings, postedMeter] = [read, ""];
    page.post(barMessage(settings));
    postMeter();
  }

  page.listen(({ type }) => type === "watchModel" && refresh());
  return vscode.Disposable.from(
    current.onChange(({ kind }) => reading && (kind === "opened" || kind === "event") && postMeter()),
    onSettingsChange(secrets, refresh),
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
  const epoch = chat?.state.lastEpoch;
  const payee = epoch && isSameTarget(epoch, settings) ? epoch : { endpoint: endpoint.url, model };
  const unpriced = priceOf(payee, prices) ? undefined : model;
  return { ...message, limit: { dollars: spendLimit, used: meter.allowanceUsed(prices), unpriced } };
}
