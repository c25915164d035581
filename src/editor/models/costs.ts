import * as vscode from "vscode";
import { priceOf } from "../../models/price";
import { formatDollars, parseDollars } from "../../text/counts";
import type { CurrentChat } from "../current-chat";
import { plainText } from "../plain-text";
import { configuredPrices, readSettings, saveSettings } from "../settings";

/** For the model in use, or for another that this chat has used without a price. */
export async function setPrice(secrets: vscode.SecretStorage, { chat }: CurrentChat): Promise<void> {
  const { endpoint, model: inUse, prices } = await readSettings(secrets);
  const models = [...new Set([inUse, ...(chat?.state.meter.read(prices).cost.unpriced ?? [])])];
  const items = models.map((id) => ({ id, label: plainText(id) }));
  const model =
    models.length === 1
      ? inUse
      : (await vscode.window.showQuickPick(items, { title: vscode.l10n.t("Set a price") }))?.id;
  if (model === undefined) return;

  const known = priceOf({ endpoint: endpoint.url, model }, prices);
  const name = plainText(model);
  const input = await askForDollars(
    vscode.l10n.t("Input price of {0}", name),
    vscode.l10n.t("In dollars for a million tokens. Give 0 for a model that costs nothing."),
    known?.input,
  );
  if (typeof input !== "number") return;
  const output = await askForDollars(
    vscode.l10n.t("Output price of {0}", name),
    vscode.l10n.t("In dollars for a million tokens."),
    known?.output ?? (input === 0 ? 0 : undefined),
  );
  if (typeof output !== "number") return;
  const cacheRead =
    input === 0
      ? null
      : await askForDollars(
          vscode.l10n.t("Cached input price of {0}", name),
          vscode.l10n.t(
            "In dollars for a million tokens. Leave it empty if they cost as much as other input.",
          ),
          known?.cacheRead,
          { mayBeEmpty: true },
        );
  if (cacheRead === undefined) return;
  const price = { ...known, input, output, cacheRead: cacheRead ?? undefined };
  await saveSettings({ prices: { ...configuredPrices(), [model]: price } });
}

export async function setSpendLimit(secrets: vscode.SecretStorage): Promise<void> {
  const { endpoint, model, prices, spendLimit } = await readSettings(secrets);
  const dollars = await askForDollars(
    vscode.l10n.t("Spend limit"),
    vscode.l10n.t(
      "In dollars. A task pauses once it has cost this much, and you can continue it. Leave it empty for no limit.",
    ),
    spendLimit,
    { mayBeEmpty: true, refusesZero: true },
  );
  if (dollars === undefined) return;
  await saveSettings({ spendLimit: dollars ?? undefined });
  if (dollars === null || priceOf({ endpoint: endpoint.url, model }, prices)) return;
  void vscode.window
    .showWarningMessage(
      vscode.l10n.t(
        "The spend limit of {0} cannot be enforced: the price of {1} is unknown.",
        formatDollars(dollars),
        plainText(model),
      ),
      vscode.l10n.t("Set a Price"),
    )
    .then((choice) => choice && vscode.commands.executeCommand("tally.setPrice"));
}

/** Null if the box was left empty, and undefined if it was closed. */
async function askForDollars(
  title: string,
  prompt: string,
  value: number | undefined,
  { mayBeEmpty = false, refusesZero = false } = {},
): Promise<number | null | undefined> {
  const typed = await vscode.window.showInputBox({
    title,
    prompt,
    value: value?.toLocaleString("en", { useGrouping: false, maximumFractionDigits: 20 }),
    ignoreFocusOut: true,
    validateInput(text) {
      const dollars = parseDollars(text);
      if (refusesZero && dollars === 0)
        return vscode.l10n.t("Give more than 0, or leave it empty for no limit.");
      const isValid = dollars !== undefined || (mayBeEmpty && text.trim() === "");
      return isValid ? undefined : vscode.l10n.t("Give an amount in dollars, such as 3 or 0.25.");
    },
  });
  return typed === undefined ? undefined : (parseDollars(typed) ?? null);
}
