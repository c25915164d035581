import { sum } from "../text/counts";
import type { ImageInfo } from "../workspace/image";
import { type ToolContext, ToolError } from "./tool";

// An image stays in the history, so one that the API rejects would fail every later request.
export const MAX_PIXELS = 8000;
/** 10 MB as base64. */
export const MAX_BYTES = 7_500_000;
/** A request may have 32 MB, and one with more images than this gets a lower limit on their size. */
export const MAX_IN_CHAT = { images: 20, base64: 20_000_000 };

/** `subject` begins each sentence about the image. */
export function readImage(
  subject: string,
  bytes: Buffer,
  { format, size }: ImageInfo,
  context: ToolContext,
): string {
  const refuse = (why: string, fix?: string): ToolError => new ToolError("unsupported", why, fix);
  const kind = `${format.toUpperCase()} image`;
  if (!size) throw refuse(`${subject} is a damaged ${kind}: a binary file of ${bytes.length} bytes.`);
  const what = `${subject} is a ${kind} of ${size.join("x")} pixels and ${bytes.length} bytes.`;
  if (!context.seesImages) throw refuse(`${what} You cannot see images.`, "Ask the user to describe it.");
  const shrink = "Make a smaller copy with a command, and read that.";
  if (Math.max(...size) > MAX_PIXELS || bytes.length > MAX_BYTES)
    throw refuse(`${what} The limits are ${MAX_PIXELS} pixels a side and ${MAX_BYTES} bytes.`, shrink);

  const data = bytes.toString("base64");
  const earlier = context.images();
  if (earlier.length >= MAX_IN_CHAT.images)
    throw refuse(`${what} This chat already has ${earlier.length} images.`, "Ask the user for a new chat.");
  if (sum(earlier, (image) => image.data.length) + data.length > MAX_IN_CHAT.base64)
    throw refuse(`${what} With the chat's other images, it would make the request too large.`, shrink);
  context.report.image = { mediaType: `image/${format}`, data };
  return what;
}
