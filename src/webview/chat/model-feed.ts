import { useCallback, useEffect, useState } from "preact/hooks";
import { editor, useMessages } from "../parts/host";
import type { FromModelParts, ToMeter, ToModelBar } from "./model-protocol";

export function ask(type: FromModelParts["type"]): () => void {
  return () => editor.postMessage({ type } satisfies FromModelParts);
}

/** The latest message of this type. It is asked for, as a part may be drawn after the page has said that it is ready. */
export function useLatest<Message extends ToMeter | ToModelBar>(type: Message["type"]): Message | undefined {
  const [latest, setLatest] = useState<Message>();
  useMessages(useCallback((message: Message) => void (message.type === type && setLatest(message)), [type]));
  useEffect(ask("watchModel"), []);
  return latest;
}
