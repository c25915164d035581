import { imagesInView } from "../../context/conversation";
import { profileOf } from "../../models/profile";
import { sum } from "../../text/counts";
import { quote } from "../../text/quote";
import { MAX_BYTES, MAX_IN_CHAT, MAX_PIXELS } from "../../tools/read-image";
import type { Image } from "../../transcript/events";
import { inspectImage } from "../../workspace/image";
import { InputError } from "../input-error";
import type { Session } from "../session";
import type { AgentSettings } from "../settings";

/** An image stays in the history, so one that the API rejects would fail every later request. */
export function checkedImage(bytes: Buffer): { image: Image; size: [number, number] } {
  const tooLarge = `An image can have up to ${MAX_BYTES / 1e6} MB and ${MAX_PIXELS} pixels a side, and this one has more.`;
  if (bytes.length > MAX_BYTES) throw new InputError(tooLarge);
  const { format, size } = inspectImage(bytes) ?? {};
  if (!format) throw new InputError("Only PNG, JPEG, GIF and WebP images can be attached.");
  if (!size) throw new InputError("The image is damaged.");
  if (Math.max(...size) > MAX_PIXELS) throw new InputError(tooLarge);
  return { image: { mediaType: `image/${format}`, data: bytes.toString("base64") }, size };
}

export function whyNoImages(settings: AgentSettings): string | undefined {
  if (profileOf(settings.model, settings.profile).images) return undefined;
  return `${quote(settings.model)} cannot see images. Remove them or pick another model. If it can, set "images" in tally.modelProfile.`;
}

export function requireRoomForImages(session: Session, settings: AgentSettings, added: Image[]): void {
  if (added.length === 0) return;
  const why = whyNoImages(settings);
  if (why) throw new InputError(why);
  const all = [...imagesInView(session.state.conversation), ...added];
  if (all.length > MAX_IN_CHAT.images || sum(all, ({ data }) => data.length) > MAX_IN_CHAT.base64) {
    throw new InputError(
      `A chat can have ${MAX_IN_CHAT.images} images in view, of ${(MAX_IN_CHAT.base64 * 0.75) / 1e6} MB together. Attach fewer, or make room with /compact or a new chat.`,
    );
  }
}
