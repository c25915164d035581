import type { ChatEvent } from "../transcript/events";
import type { FileChange } from "../transcript/readings";

export interface Change extends FileChange {
  byAgent: boolean;
}

/** The changes to files that are not ignored, whoever made them, that an event brings to light. */
export function changesIn(event: ChatEvent): Change[] {
  if (event.type === "tool_result" && event.facts.wrote && !event.facts.wrote.ignored) {
    return [{ path: event.facts.wrote.path, at: event.at, byAgent: true }];
  }
  if (event.type === "observation" && event.reading.kind === "files") {
    return event.reading.changes.map((change) => ({
      ...change,
      byAgent: !!change.byCommand && !change.outputOf,
    }));
  }
  return [];
}
