import * as z from "zod";

/** It is also a file's name in the snapshot folder of an older chat, so nothing else may pass. */
const sha256 = z.string().regex(/^[0-9a-f]{64}$/);

/** Why a change may not be the agent's to take back. */
const doubtSchema = z.enum(["job", "check", "chat", "saved", "commit", "moved", "interrupted"]);
export type Doubt = z.infer<typeof doubtSchema>;

const mode = z.number().int().min(0).max(0o777);

/**
 * One write to one file, logged before it happens unless it is `observed`. What a call writes is an edit, and is known
 * by the `seq` of its snapshot.
 */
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
  /** The file's permissions before the write, and after one that may have changed them. */
  mode: mode.optional(),
  modeAfter: mode.optional(),
  /** A scan found it after the call. */
  observed: z.boolean().optional(),
  doubt: doubtSchema.optional(),
  /** It is a check's output. */
  output: z.boolean().optional(),
  /** One of the versions is a symbolic link. */
  link: z.boolean().optional(),
  /** Of one of the versions there is no copy. */
  uncopied: z.boolean().optional(),
  /** For a new file: the one that had its content, and that the same call removed. */
  movedFrom: z.string().optional(),
  /** The folders that went with the file, if they had unusual permissions. */
  lostFolders: z.array(z.tuple([z.string(), mode])).optional(),
  /** It reverts or keeps one hunk of the edits that begin with this one, and counts as an edit itself. */
  hunkOf: z.number().optional(),
  /** For a kept hunk, which writes nothing: the edits that are kept, but for the step from `before` to `after`. */
  keeps: z.array(z.number()).optional(),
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
  /** For `revert`: it takes back one hunk. */
  hunk: z.boolean().optional(),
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
