import * as vscode from "vscode";
import { IMAGE_TOKENS } from "../../context/size";
import { type EditorPart, type EditorRequest, editorRequest } from "../../models/editor-request";
import type { EditorEndpoint } from "../../models/endpoint";
import {
  type Delta,
  MALFORMED_CALL,
  ModelError,
  type ModelReply,
  type RequestBody,
} from "../../models/model";
import { within } from "../../tools/within";
import type { ReplyBlock } from "../../transcript/events";
import { explainError, missingModel } from "./errors";
import { callsTools, EDITOR_SOURCE, listEditorModels, modelOnceOffered } from "./language-models";

const APPEAR_WAIT_MS = 10_000;
/** Some extensions count over the network. */
const COUNT_WAIT_MS = 3000;
const JUSTIFICATION = vscode.l10n.t(
  "Tally sends this model your messages, and the files and command output of your tasks.",
);

/** The models that other extensions give the editor. The list is only given once it has `model`, or cannot wait. */
export function editorEndpoint(model: string): EditorEndpoint {
  return {
    ...EDITOR_SOURCE,
    implementation: {
      streamReply,
      async listModels(signal) {
        await modelOnceOffered(model, signal);
        return listEditorModels();
      },
    },
  };
}

async function streamReply(
  body: RequestBody,
  signal: AbortSignal,
  onDelta: (delta: Delta) => void,
): Promise<ModelReply> {
  signal.throwIfAborted();
  const cancellation = new vscode.CancellationTokenSource();
  let stop = (): void => undefined;
  // Neither the consent dialog nor every extension heeds the token, and Stop must not wait for them.
  const stopped = new Promise<never>((_, reject) => (stop = () => reject(new Error("Stopped."))));
  signal.addEventListener("abort", stop);
  try {
    return await Promise.race([exchange(editorRequest(body), signal, cancellation.token, onDelta), stopped]);
  } catch (error) {
    cancellation.cancel();
    throw explainError(error, body.model);
  } finally {
    signal.removeEventListener("abort", stop);
    cancellation.dispose();
  }
}

async function exchange(
  { model: id, tools, messages }: EditorRequest,
  signal: AbortSignal,
  token: vscode.CancellationToken,
  onDelta: (delta: Delta) => void,
): Promise<ModelReply> {
  const model = await modelOnceOffered(id, AbortSignal.any([signal, AbortSignal.timeout(APPEAR_WAIT_MS)]));
  if (!model) throw missingModel(id);
  if (tools && !callsTools(model))
    throw new ModelError("fatal", `${id} cannot call tools, which Tally needs. Run "Tally: Choose Model".`);

  /** Missing where the extension cannot count, which the editor may report as zero. */
  async function count(text: string): Promise<number | undefined> {
    const counting = (async () => model?.countTokens(text, token))().catch(() => undefined);
    return (await within(counting, COUNT_WAIT_MS, signal)) || undefined;
  }

  const parts = messages
    .flatMap(({ content }) => content)
    .flatMap((part): EditorPart[] => (part.type === "toolResult" ? part.content : [part]));
  const textTokens = await count([JSON.stringify(tools ?? []), ...parts.map(countedText)].join("\n"));
  const { maxInputTokens } = model;
  // An extension may otherwise drop what does not fit, and say nothing.
  if (textTokens && maxInputTokens > 0 && textTokens > maxInputTokens) {
    const message = `The request has ${textTokens} tokens, and ${id} takes ${maxInputTokens}.`;
    throw new ModelError("overflow", message, undefined, maxInputTokens);
  }
  signal.throwIfAborted();

  const response = await model.sendRequest(
    messages.map(toMessage),
    { justification: JUSTIFICATION, tools },
    token,
  );
  const { content, stopReason } = await readReply(response, signal, onDelta);
  if (!textTokens) return { content, stopReason };
  const written = content.map((block) => (block.type === "text" ? block.text : JSON.stringify(block)));
  const input = textTokens + parts.filter(({ type }) => type === "image").length * IMAGE_TOKENS;
  const output = (await count(written.join("\n"))) ?? 0;
  return { content, stopReason, usage: { input, output, estimated: true } };
}

async function readReply(
  { stream }: vscode.LanguageModelChatResponse,
  signal: AbortSignal,
  onDelta: (delta: Delta) => void,
): Promise<ModelReply> {
  const blocks: ReplyBlock[] = [];
  let stopReason = "end_turn";
  for await (const part of stream) {
    signal.throwIfAborted();
    if (part instanceof vscode.LanguageModelTextPart) {
      const last = blocks.at(-1);
      if (last?.type === "text") last.text += part.value;
      else blocks.push({ type: "text", text: part.value });
      onDelta({ kind: "text", text: part.value });
    } else if (part instanceof vscode.LanguageModelToolCallPart) {
      const isObject = typeof part.input === "object" && part.input !== null && !Array.isArray(part.input);
      const input = isObject ? (part.input as Record<string, unknown>) : {};
      if (stopReason !== MALFORMED_CALL) stopReason = isObject ? "tool_use" : MALFORMED_CALL;
      blocks.push({ type: "tool_use", id: String(part.callId ?? ""), name: part.name || "unnamed", input });
    }
  }
  return { content: blocks.filter((block) => block.type !== "text" || block.text.trim() !== ""), stopReason };
}

function countedText(part: EditorPart): string {
  if (part.type === "toolCall") return part.name + JSON.stringify(part.input);
  return part.type === "text" ? part.value : "";
}

function toMessage({ role, content }: EditorRequest["messages"][number]): vscode.LanguageModelChatMessage {
  const { User, Assistant } = vscode.LanguageModelChatMessageRole;
  return new vscode.LanguageModelChatMessage(role === "user" ? User : Assistant, content.map(toPart));
}

function toPart(part: EditorPart): vscode.LanguageModelInputPart {
  switch (part.type) {
    case "text":
      return new vscode.LanguageModelTextPart(part.value);
    case "image":
      return vscode.LanguageModelDataPart.image(Buffer.from(part.data, "base64"), part.mimeType);
    case "toolCall":
      return new vscode.LanguageModelToolCallPart(part.callId, part.name, part.input);
    case "toolResult":
      return new vscode.LanguageModelToolResultPart(part.callId, part.content.map(toPart));
  }
}
