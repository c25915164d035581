import * as z from "zod";
import { quote } from "../text/quote";
import { readImage } from "../tools/read-image";
import { type ToolContext, ToolError } from "../tools/tool";
import { inspectImage } from "../workspace/image";
import { createOutputBuffer } from "../workspace/output/output";
import { withoutDamagedExtras } from "./png";
import type { Json } from "./schema";

const partSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string() }),
  z.object({ type: z.literal("image"), data: z.string() }),
  z.object({ type: z.literal("resource_link"), uri: z.string() }),
  z.object({
    type: z.literal("resource"),
    resource: z.object({ uri: z.string(), text: z.string().optional() }),
  }),
]);
const MAX_PARTS = 5000;

/** The result as text, cut as a command's output is. Its first usable image goes into the report. */
export function readResult({ content, structuredContent, isError }: Json, context: ToolContext): string {
  const given: unknown[] = Array.isArray(content) ? content : [content ?? []].flat();
  const parts = given.slice(0, MAX_PARTS).map((part) => partSchema.safeParse(part).data);
  const lines = parts.map((part) => textOf(part, context));
  if (given.length > MAX_PARTS) lines.push(`[${given.length - MAX_PARTS} more parts are left out.]`);
  // A server that gives both is meant to repeat the one in the other.
  if (structuredContent && !parts.some((part) => part?.type === "text"))
    lines.push(JSON.stringify(structuredContent));

  const output = createOutputBuffer(context.processes.newOutputFile);
  output.add(context.keys.redact(lines.join("\n")));
  const text = output.take(context.maxTokens);
  if (isError === true) {
    // Some APIs take only text in an error.
    context.report.image = undefined;
    throw new ToolError("tool_failed", text || "The tool failed, and gave no reason.");
  }
  if (!text) context.report.facts.empty = true;
  return text || "[No output.]";
}

function textOf(part: z.infer<typeof partSchema> | undefined, context: ToolContext): string {
  switch (part?.type) {
    case "text":
      return part.text;
    case "image":
      return `[${describeImage(withoutDamagedExtras(Buffer.from(part.data, "base64")), context)}]`;
    case "resource_link":
      return `[A link to the resource ${quote(part.uri, 500)}]`;
    case "resource": {
      const { uri, text } = part.resource;
      return text === undefined
        ? `[The binary resource ${quote(uri, 500)} is left out.]`
        : `[The resource ${quote(uri, 500)}:]\n${text}`;
    }
    default:
      return "[A part that is neither text nor an image is left out.]";
  }
}

function describeImage(bytes: Buffer, context: ToolContext): string {
  if (context.report.image) return "A further image is left out: a result carries one.";
  const image = inspectImage(bytes);
  if (!image) return "An image that is not PNG, JPEG, GIF or WebP is left out.";
  try {
    return readImage("This", bytes, image, context);
  } catch (error) {
    if (error instanceof ToolError) return `${error.message} It is left out.`;
    throw error;
  }
}
