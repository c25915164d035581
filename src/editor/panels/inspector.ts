import * as vscode from "vscode";
import { askAgain } from "../../agent/turn/ask-again";
import { judgeCache } from "../../context/cache-verdict";
import { rebuildRequest } from "../../context/rebuild";
import type { TurnStats } from "../../context/turn-stats";
import { isSetUp } from "../../models/endpoint";
import type { ModelReply } from "../../models/model";
import { costOf, type Prices } from "../../models/price";
import { has } from "../../models/quirks";
import { placeOfBlock } from "../../models/strict-roles";
import { readable } from "../../text/quote";
import { textOf } from "../../transcript/messages";
import { contextReporter } from "../../webview/inspector/context-report";
import type {
  ContextQuery,
  ContextReport,
  FromInspector,
  ReplyView,
  ToContextTab,
  ToInspector,
  TurnDetail,
} from "../../webview/inspector/protocol";
import { describeFields } from "../../webview/parts/describe-events";
import { configuredPrices, readSettings } from "../settings";
import type { PanelContent, PanelServices, PanelShell } from "./transcript-panel";

export function inspectorContent(
  shell: PanelShell,
  { context, documentFor }: PanelServices,
): PanelContent<FromInspector> {
  const asking = new Map<number, AbortController>();
  let reporter: { stats: TurnStats; report: ReturnType<typeof contextReporter> } | undefined;
  shell.closed.addEventListener("abort", () => asking.forEach((controller) => controller.abort()));

  /** The turn, and all before it. */
  function upTo(turn: number): [TurnStats | undefined, TurnStats[]] {
    const { turns } = shell.analysis();
    const index = turns.findIndex(({ request }) => request.turn === turn);
    return [turns[index], turns.slice(0, Math.max(index, 0))];
  }

  function detailOf(turn: number): TurnDetail | undefined {
    const [stats, earlier] = upTo(turn);
    if (!stats) return undefined;
    const { request, epoch, status, reply, bytes, retries } = stats;
    const { model = "", strategy = "", strategyReason = "" } = epoch ?? {};
    const audited = shell.analysis().audited[earlier.length];
    return {
      ...{ turn, at: request.at, model, strategy, strategyReason, bytes, retries },
      block: status?.text,
      place: status?.isAhead
        ? "ahead"
        : epoch && has(epoch, "strict roles")
          ? placeOfBlock(rebuildRequest(shell.analysis().events, request).body)
          : "own",
      previousBlock: earlier.at(-1)?.status?.text,
      audit: audited && {
        hashMatches: audited.hashMatches,
        lines: audited.values.map(({ basis, verdict, recounted }) => ({ basis, verdict, recounted })),
      },
      usage: reply?.usage,
      cost: epoch && reply?.usage && costOf(epoch, reply.usage, validPrices()),
      latencyMs: reply?.latencyMs,
      cache: judgeCache(
        stats,
        earlier.findLast((each) => each.reply?.usage),
      ),
      reply: reply ? viewOf(reply, model) : withoutReply(vscode.l10n.t("No reply is on record.")),
    };
  }

  /** Indented for reading. Without the indentation it is the bytes that were sent. */
  function requestDocument({ request }: TurnStats): vscode.Uri {
    const { json, matchesHash } = rebuildRequest(shell.analysis().events, request);
    const name = matchesHash
      ? vscode.l10n.t("Turn {0} request (hash verified)", request.turn)
      : vscode.l10n.t("Turn {0} request (HASH MISMATCH)", request.turn);
    return documentFor(`${name}.json`, JSON.stringify(JSON.parse(json), null, 2));
  }

  function reportContext(stats: TurnStats, query: ContextQuery): ContextReport {
    const { events } = shell.analysis();
    if (reporter?.stats !== stats) {
      const { body } = rebuildRequest(events, stats.request);
      reporter = { stats, report: contextReporter(events, stats.request, body) };
    }
    return reporter.report(query);
  }

  async function ask(stats: TurnStats, id: number, block: string): Promise<ReplyView> {
    const controller = new AbortController();
    asking.set(id, controller);
    try {
      const settings = await readSettings(context.secrets);
      if (!isSetUp(settings.endpoint))
        return withoutReply(vscode.l10n.t("No model is set up. The chat view offers the ways to get one."));
      return viewOf(
        await askAgain(shell.analysis().events, stats, block, settings, controller.signal),
        settings.model,
      );
    } catch (error) {
      return withoutReply(readable((error as Error).message));
    } finally {
      asking.delete(id);
    }
  }

  async function onMessage(message: FromInspector): Promise<unknown> {
    if (message.type === "cancelAsking") return asking.get(message.id)?.abort();
    const [stats, earlier] = upTo(message.turn);
    const previous = earlier.at(-1);
    if (!stats) return undefined;
    switch (message.type) {
      case "context":
        return shell.post({ type: "context", report: reportContext(stats, message) } satisfies ToContextTab);
      case "copy":
        return vscode.env.clipboard.writeText(stats.status?.text ?? "");
      case "openRequest":
        return vscode.window.showTextDocument(requestDocument(stats));
      case "compare":
        return (
          previous &&
          vscode.commands.executeCommand("vscode.diff", requestDocument(previous), requestDocument(stats))
        );
      case "askAgain":
        return shell.post({
          type: "askedAgain",
          id: message.id,
          reply: await ask(stats, message.id, message.block),
        } satisfies ToInspector);
    }
  }

  return { detailOf, onMessage };
}

/** A fault in the setting is reported by the chat, and must not keep a turn from being shown. */
function validPrices(): Prices | undefined {
  try {
    return configuredPrices();
  } catch {
    return undefined;
  }
}

function viewOf(
  { content, stopReason }: Pick<ModelReply, "content" | "stopReason">,
  model: string,
): ReplyView {
  const calls = content.flatMap((block) =>
    block.type === "tool_use" ? [{ tool: block.name, input: describeFields(block.input) }] : [],
  );
  return { text: textOf({ content }), calls, note: `${model} · ${stopReason}` };
}

function withoutReply(note: string): ReplyView {
  return { text: "", calls: [], note };
}
