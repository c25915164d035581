import * as z from "zod";

export const snapshotFields = { path: z.string() };

export const reviewFields = { action: z.enum(["keep", "revert"]), paths: z.array(z.string()) };

export const rewindFields = {
  /** The conversation and the plan are again as they were just before this event. */
  to: z.number(),
};
