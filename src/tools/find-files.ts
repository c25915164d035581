import * as z from "zod";
import { displayPath } from "../workspace/workspace";
import { cappedList } from "./fit";
import { matchingFiles } from "./glob";
import { defineTool } from "./tool";

const MAX_FILES = 200;

export const findFilesTool = defineTool({
  name: "find_files",
  description:
    "List workspace files by glob, such as src/**/*.ts. With no slash it matches names at any depth. Skips ignored files.",
  effect: "read",
  input: z.object({ pattern: z.string().min(1).max(500) }),

  async run({ pattern }, context) {
    const { workspace, signal, report } = context;
    await context.permit({ effect: "read", path: "." });
    const paths: string[] = [];
    for await (const file of matchingFiles(workspace, workspace.roots, { glob: pattern }, signal))
      if (paths.push(displayPath(workspace, file)) > MAX_FILES) break;
    report.facts.empty = paths.length === 0;
    return (
      cappedList(paths, MAX_FILES, context.maxTokens, "Narrow the pattern") ||
      "No files match. Ignored files and those outside the workspace are not listed."
    );
  },
});
