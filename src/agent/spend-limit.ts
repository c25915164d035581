import { priceOf } from "../models/price";
import { formatDollars } from "../text/money";
import type { Ending } from "./loop";
import type { Session } from "./session";
import type { AgentSettings } from "./settings";

/** For one task. Its check, before each turn, ends the task at the limit, or warns once of a limit that cannot hold. */
export function guardSpending({ host, state }: Session): (settings: AgentSettings) => Ending | undefined {
  const warned = new Set<string>();
  const unreportedBefore = state.meter.allowanceUsed().unreported;

  function warn(message: string): void {
    if (!warned.has(message)) host.onWarning?.(message);
    warned.add(message);
  }

  return ({ endpoint, model, prices, spendLimit }) => {
    if (spendLimit === undefined) return undefined;
    const { dollars = 0, unreported, estimated } = state.meter.allowanceUsed(prices);
    const limit = formatDollars(spendLimit);
    if (dollars >= spendLimit) {
      const spent = formatDollars(dollars);
      const message = estimated
        ? `Paused at the spend limit of ${limit}, with an estimated ${spent} spent. Continuing allows another ${limit}.`
        : `Paused at the spend limit of ${limit}, with ${spent} spent. Continuing allows another ${limit}.`;
      return { reason: "spend_limit", message };
    }
    if (!priceOf(endpoint.url, model, prices))
      warn(`The spend limit of ${limit} cannot be enforced: the price of ${model} is unknown.`);
    else if (unreported > unreportedBefore)
      warn(`The spend limit of ${limit} cannot be enforced: the server does not report the tokens used.`);
    return undefined;
  };
}
