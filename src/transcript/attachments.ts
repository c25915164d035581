import * as z from "zod";

export const imageSchema = z.object({
  mediaType: z.enum(["image/png", "image/jpeg", "image/gif", "image/webp"]),
  /** Base64. */
  data: z.string(),
});

/** What the user put with a message. A file or a folder is only named, and is read when the message is sent. */
export const mentionSchema = z.object({
  kind: z.enum(["file", "folder", "selection", "problems", "image"]),
  /** Missing for what is in no file: a pasted image, all problems, a selection in an untitled editor. */
  path: z.string().optional(),
  /** The first and the last, from 1. */
  lines: z.tuple([z.number(), z.number()]).optional(),
  text: z.string().optional(),
  image: imageSchema.optional(),
});
export type Mention = z.infer<typeof mentionSchema>;

/** A mention as it was sent. */
export const attachmentSchema = mentionSchema.extend({
  /** The harness's own words on what it is, and on what was left out. */
  note: z.string(),
  isCut: z.boolean().optional(),
  /** The file's content as the model now knows it. */
  seen: z.object({ path: z.string(), hash: z.string(), partial: z.boolean() }).optional(),
});
export type Attachment = z.infer<typeof attachmentSchema>;
