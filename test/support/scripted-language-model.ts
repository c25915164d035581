import * as vscode from "vscode";
import { isSideRequest } from "./model-server";
import { onCleanup } from "./scratch";

export const SCRIPTED_MODEL = "scripted/model-1.5";

/**
 * Registers a model with the editor, as another extension would. It takes the steps of `startModelServer`, and an
 * `Error` to throw. `info` overrides what the editor is told of it.
 */
export function registerScriptedModel({ info = {}, count = (text) => Math.ceil(text.length / 4) } = {}) {
  const server = { script: [], requests: [], rejections: [], onSideRequest: undefined };
  let serial = 0;

  async function answer(model, messages, { tools }, progress, token) {
    const body = {
      model: `scripted/${model.id}`,
      tools: tools?.map(({ name, description, inputSchema }) => ({ name, description, inputSchema })),
      messages: messages.map(({ role, content }) => ({
        role: { 1: "user", 2: "assistant" }[role],
        content: content.map(describePart),
      })),
    };
    server.requests.push({ raw: JSON.stringify(body), body, block: blockOf(body), results: resultsOf(body) });
    let step = isSideRequest(body) && server.onSideRequest ? server.onSideRequest : server.script.shift();
    const fault = step === undefined ? "the script has no more replies" : faultOf(body);
    if (fault) {
      server.rejections.push(fault);
      throw new Error(fault);
    }
    if (step instanceof Error) throw step;
    step = typeof step === "string" ? { text: step } : step.name ? { calls: [step] } : step;
    if (step.status) throw new Error(step.message);
    const { text = "", calls = [] } = step;
    for (const half of [text.slice(0, text.length >> 1), text.slice(text.length >> 1)])
      progress.report(new vscode.LanguageModelTextPart(half));
    for (const { name, input, id = `call_${++serial}` } of calls)
      progress.report(new vscode.LanguageModelToolCallPart(id, name, input));
    // VS Code 1.114 passes on no cancellation once the request has begun, so there this never ends.
    if (step.stalls) await new Promise((resolve) => token.onCancellationRequested(resolve));
  }

  const changed = new vscode.EventEmitter();
  const registration = vscode.lm.registerLanguageModelChatProvider("scripted", {
    onDidChangeLanguageModelChatInformation: changed.event,
    provideLanguageModelChatInformation: () => [
      {
        ...{ id: "model-1.5", name: "Scripted", family: "scripted", version: "1" },
        ...{ maxInputTokens: 100_000, maxOutputTokens: 8192, capabilities: { toolCalling: true } },
        ...info,
      },
    ],
    provideTokenCount: async (_, text) => count(text),
    provideLanguageModelChatResponse: answer,
  });
  changed.fire(undefined);
  onCleanup(() => registration.dispose());
  return server;
}

function describePart(part) {
  if (part instanceof vscode.LanguageModelTextPart) return { type: "text", value: part.value };
  if (part instanceof vscode.LanguageModelToolCallPart)
    return { type: "toolCall", callId: part.callId, name: part.name, input: part.input };
  if (part instanceof vscode.LanguageModelToolResultPart)
    return { type: "toolResult", callId: part.callId, content: part.content.map(describePart) };
  return { type: "image", mimeType: part.mimeType, data: Buffer.from(part.data).toString("base64") };
}

const partsOf = (message, wanted) => message?.content.filter(({ type }) => type === wanted) ?? [];

function faultOf({ messages }) {
  if (messages.at(-1).role !== "user") return "the last message must be the user's";
  for (const [index, message] of messages.entries()) {
    if (message.content.length === 0) return `message ${index} is empty`;
    const ids = (parts) => parts.map(({ callId }) => callId).join();
    if (ids(partsOf(messages[index - 1], "toolCall")) !== ids(partsOf(message, "toolResult")))
      return `message ${index} does not answer the calls before it`;
  }
}

function blockOf({ messages }) {
  return messages.at(-1).content.find(({ value }) => value?.startsWith("<agent_status>"))?.value;
}

function resultsOf({ messages }) {
  return messages
    .slice(messages.findLastIndex(({ role }) => role === "assistant") + 1)
    .flatMap((message) => partsOf(message, "toolResult"))
    .map(({ content }) => content[0].value);
}
