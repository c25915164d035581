import { useEffect, useState } from "preact/hooks";
import { editor, useMessages } from "../parts/host";
import type { ChatAction, FromChat, ToChat } from "./protocol";

type Message<Type> = Extract<ToChat, { type: Type }>;

export function post(message: FromChat): void {
  editor.postMessage(message);
}

export function act(action: ChatAction): () => void {
  return () => post({ type: "action", action });
}

export function useMessage<Type extends ToChat["type"]>(
  type: Type,
  onMessage: (message: Message<Type>) => unknown,
): void {
  useMessages((message: Message<Type>) => message.type === type && onMessage(message));
}

/** It is asked for, as its part may be drawn after the page has said that it is ready. */
export function useLatest<Type extends "meter" | "modelBar">(type: Type): Message<Type> | undefined {
  const [latest, setLatest] = useState<Message<Type>>();
  useMessage(type, setLatest);
  useEffect(() => post({ type: "watchModel" }), []);
  return latest;
}
