import { priceOf } from "../../models/price";
import { formatDollars } from "../../text/counts";
import type { Ending, Hooks } from "../hooks";
import type { Session } from "../session";
import type { AgentSettings } from "../settings";

/** Ends the task at the spend limit, or warns once of a limit that cannot hold. */
export function guardSpending({ host, state }: Session): Hooks {
  const warned = new Set<string>();
  const unreportedBefore = state.meter.allowanceUsed().unreported;

  function obstacleTo({
    endpoint,
    model,
    prices,
    reportedPrice,
    spendLimit,
  }: AgentSettings): string | undefined {
    if (spendLimit === undefined) return undefined;
    const lead = `The spend limit of ${formatDollars(spendLimit)} cannot be enforced:`;
    if (!priceOf({ endpoint: endpoint.url, model, price: reportedPrice }, prices))
      return `${lead} the price of ${model} is unknown.`;
    return state.meter.allowanceUsed(prices).unreported > unreportedBefore
      ? `${lead} the server does not report the tokens used.`
      : undefined;
  }

  function check(settings: AgentSettings): Ending | undefined {
    const { prices, spendLimit } = settings;
    if (spendLimit === undefined) return undefined;
    const { dollars = 0, estimated } = state.meter.allowanceUsed(prices);
    const limit = formatDollars(spendLimit);
    if (dollars >= spendLimit) {
      const spent = formatDollars(dollars);
      const message = estimated
        ? `Paused at the spend limit of ${limit}, with an estimated ${spent} spent. Continuing allows another ${limit}.`
        : `Paused at the spend limit of ${limit}, with ${spent} spent. Continuing allows another ${limit}.`;
      return { reason: "spend_limit", message };
    }
    const obstacle = obstacleTo(settings);
    if (obstacle && !warned.has(obstacle)) {
      warned.add(obstacle);
      host.onWarning?.(obstacle, async () => {
        const now = await host.settings();
        return now.endpoint.url === settings.endpoint.url && obstacleTo(now) === obstacle;
      });
    }
    return undefined;
  }

  return { beforeTurn: ({ settings }) => check(settings) };
}
