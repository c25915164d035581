import * as z from "zod";

/** It is also a file's name in the snapshot folder, so nothing else may pass. */
const sha256 = z.string().regex(/^[0-9a-f]{64}$/);

/** One write to one file, logged before it happens. An edit is known by the `seq` of its snapshot. */
export const snapshotFields = {
  /** Absolute, through links, so that it cannot come to mean a file of another workspace. */
  file: z.string(),
  /** As the model knows it. */
  path: z.string(),
  /** Missing when there is no file. */
  before: sha256.optional(),
  after: sha256.optional(),
  /** For an edit: the call that makes it. */
  callId: z.string().optional(),
  /** For a restore: the edits that the file holds afterwards. */
  edits: z.array(z.number()).optional(),
  /** For a restore: it overwrites someone else's changes, or brings back some that were overwritten. */
  loses: z.boolean().optional(),
  regains: z.boolean().optional(),
  /** The outermost of the folders that the write creates. */
  folder: z.string().optional(),
  /** The file's permissions before the write. */
  mode: z.number().int().min(0).max(0o777).optional(),
};

const leftSchema = z.object({ path: z.string(), why: z.string() });
export type LeftFile = z.infer<typeof leftSchema>;

const restoreFields = {
  /** Set when it takes back an earlier revert or rewind. Undoing an `undo` is a `redo`. */
  kind: z.enum(["undo", "redo"]).optional(),
  /** The snapshots of the writes that took place. */
  writes: z.array(z.number()).optional(),
  /** The files that were meant to be restored, and were not. */
  left: z.array(leftSchema).optional(),
};

export const reviewFields = {
  action: z.enum(["keep", "revert"]),
  /** The files that were kept or restored. */
  paths: z.array(z.string()),
  /** For `keep`: the edits that need no more review. */
  edits: z.array(z.number()).optional(),
  /** For `revert`: the earlier revert that this one takes back. */
  undoes: z.number().optional(),
  /** For `revert`: it records how far a revert or a rewind had come when Tally was interrupted. */
  interrupted: z.boolean().optional(),
  ...restoreFields,
};

export const rewindFields = {
  /** The conversation and the plan are again as they were just before this event. */
  to: z.number(),
  /** The files that were restored. */
  paths: z.array(z.string()).optional(),
  ...restoreFields,
};
