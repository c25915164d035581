import type { Client } from "@modelcontextprotocol/client";

/** Whether a server's tools may differ from those that were last listed. */
export interface ToolChanges {
  isStale: boolean;
  /** Call it just before the tools are listed. */
  renew(client: Client): void;
}

/**
 * An older server announces a change unasked. Since 2026-07-28 it does so only to a subscriber, so a list counts as
 * current only if one subscription has stood since before it was made.
 */
export function watchToolChanges(): ToolChanges {
  let subscription: "none" | "asked" | "open" = "none";

  async function subscribe(client: Client): Promise<void> {
    subscription = "asked";
    const { honoredFilter, closed } = await client.listen({ toolsListChanged: true });
    if (honoredFilter.toolsListChanged) subscription = "open";
    await closed;
  }
  function end(): void {
    subscription = "none";
    changes.isStale = true;
  }

  const changes: ToolChanges = {
    isStale: false,
    renew(client) {
      changes.isStale = client.getProtocolEra() === "modern" && subscription !== "open";
      if (changes.isStale && subscription === "none" && client.getServerCapabilities()?.tools?.listChanged)
        subscribe(client).then(end, end);
    },
  };
  return changes;
}
