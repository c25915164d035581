export const EXIT = { ok: 0, failed: 1, refused: 2, limit: 3, unverified: 4 } as const;

/** The settings are loaded only now, so that the command starts without them. */
export async function usage(): Promise<string> {
  const { settingsUsage } = await import("./setting-flags");
  const { MODEL_FLAGS } = await import("./model-flags");
  const modelFlags = Object.keys(MODEL_FLAGS).map((name) => `--${name}`);
  return `Usage:
  tally run PROMPT [options]             do a task
  tally show FILE --turn N [--request]   print a turn's exact status block, or its exact request body
  tally audit FILE [--json]              check every status block against a recount
  tally undo FILE [--yes]                take back the last task's changes to files, or the last undo
  tally skills [--json]                  list and lint the skills; exit 1 on an error
  tally skills test [NAME...] [--json]   run routing tests (default: the workspace's skills)
  tally permissions [--json]             list remembered approvals; also: remove PREFIX, clear
  tally mcp [--json]                     list the MCP servers; also: approve NAME, withdraw NAME, tools NAME
  tally --version                        print the version

Options for run:
  --workspace DIR       the folder to work in (default: the current one)
  --transcript FILE     where to record the chat; an existing one is continued
  --time-budget 10m     tell the model how long it has
${settingsUsage()}
  --context-window N    the model's context window in tokens, such as 16384 or 200k (default: the server's)
  --max-output-tokens N the longest reply (default: the server's limit, else the catalogue's)
  --plan                only read, and end with a plan; on a terminal, approving it starts the work
  --require-verified    always run the project's checks, and exit with 4 unless the work is verified
  --json                print one JSON object in place of the answer

Options for skills, permissions and mcp:
  --workspace DIR       as for run
  --folder DIR          for skills: look only here; can be repeated
  --repeat N            how often each routing case is sent (default: 3)
  ${modelFlags.join(", ")}   for routing tests, as for run

ANTHROPIC_API_KEY goes only to the Anthropic API or to ANTHROPIC_BASE_URL, and OPENAI_API_KEY only to the
OpenAI API or to OPENAI_BASE_URL. Other servers get TALLY_API_KEY.
Exit codes: 0 done or clean, 1 failed or drift found, 2 input refused, 3 stopped at a limit, 4 not verified.`;
}
