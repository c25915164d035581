import { type Message, type MessageBlock, type ResultPart, TRUNCATED_REQUEST } from "../models/model";
import { promptTokens } from "../models/price";
import { sum } from "../text/counts";
import { estimateTokens } from "../text/tokens";
import type { ChatEvent, EventOf } from "../transcript/events";
import { attachmentsOf } from "../transcript/messages";
import { openingMessage, resultsMessage, type ResultStyle } from "./messages";
import type { ChatRecord } from "./records";

/** What a chat template puts around a message, and around a call or a result. */
const MESSAGE_TOKENS = 5;
export const CALL_TOKENS = 20;
/** The server scales a larger image down to about this. */
export const IMAGE_TOKENS = 1600;
/** JSON's punctuation comes in runs that are one token each. */
const SCHEMA_DENSITY = 0.8;

export function headTokens({ system, tools }: Pick<EventOf<"epoch">, "system" | "tools">): number {
  return estimateTokens(system) + Math.ceil(estimateTokens(JSON.stringify(tools)) * SCHEMA_DENSITY);
}

export function messageTokens({ content }: Message): number {
  return MESSAGE_TOKENS + sum(content, blockTokens);
}

export function recordTokens(record: ChatRecord, style: ResultStyle): number {
  const results = record.results.length > 0 ? messageTokens(resultsMessage(record.results, style)) : 0;
  return messageTokens(openingMessage(record, style)) + results;
}

function blockTokens(block: MessageBlock | ResultPart): number {
  switch (block.type) {
    case "text":
      return estimateTokens(block.text);
    case "image":
      return IMAGE_TOKENS;
    case "thinking":
      return estimateTokens(block.thinking);
    case "redacted_thinking":
      return Math.ceil(block.data.length / 4);
    case "tool_use":
      return CALL_TOKENS + estimateTokens(JSON.stringify(block.input));
    case "tool_result":
      return typeof block.content === "string"
        ? CALL_TOKENS + estimateTokens(block.content)
        : CALL_TOKENS + sum(block.content, blockTokens);
  }
}

/** Turns our estimates into the server's tokens, by what it reported for the last request that it answered. */
export interface SizeMeter {
  fold(event: ChatEvent): void;
  /** The server's tokens for each estimated one. */
  scale(): number;
  /** The size of the next request, given its estimate. */
  sizeOf(estimate: number): number;
}

/** The next text may be unlike the last, and some servers report only the tokens that they had not cached. */
export const LEAST_SCALE = 0.75;
const MOST_SCALE = 2.5;
const LEAST_CREDIBLE = 0.4;
/** A larger figure is a running total, or a mistake. */
const MOST_CREDIBLE = 4;

export function createSizeMeter(): SizeMeter {
  let target = "";
  let asked: number | undefined;
  let answered: { estimate: number; tokens: number } | undefined;
  let scale = 1;
  // An image may cost far less than its estimate, and must not make text look cheap. These records have one in view.
  let withImages: number[] = [];
  let reply = 0;
  return {
    scale: () => scale,

    fold(event) {
      if (event.type === "request") asked = event.estimate;
      if (event.type === "reply") reply = event.seq;
      if (event.type === "tool_result" && event.image) withImages.push(reply);
      if (attachmentsOf(event).some(({ image }) => image)) withImages.push(event.seq);
      if (event.type === "epoch") {
        withImages = withImages.filter(
          (each) => event.view?.decisions.some(({ seq, shown }) => seq === each && shown === "whole") ?? true,
        );
        // Until another model has answered, the more cautious guess holds.
        if (target !== `${event.endpoint} ${event.model}`) scale = Math.max(scale, 1);
        [target, answered] = [`${event.endpoint} ${event.model}`, undefined];
      }
      const usage = event.type === "reply" && event.stopReason !== TRUNCATED_REQUEST && event.usage;
      const tokens = usage ? promptTokens(usage) : 0;
      if (!asked || tokens < asked * LEAST_CREDIBLE || tokens > asked * MOST_CREDIBLE) return;
      answered = { estimate: asked, tokens };
      scale = Math.min(Math.max(tokens / asked, withImages.length > 0 ? scale : LEAST_SCALE), MOST_SCALE);
    },

    sizeOf: (estimate) =>
      Math.ceil(
        answered ? answered.tokens + (estimate - answered.estimate) * Math.max(scale, 1) : estimate * scale,
      ),
  };
}
