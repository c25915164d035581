export const EXIT = { ok: 0, failed: 1, refused: 2, limit: 3 } as const;

export const USAGE = `Usage:
  tally run PROMPT [options]             do a task
  tally show FILE --turn N [--request]   print a turn's exact status block, or its exact request body
  tally audit FILE [--json]              check every status block against a recount
  tally skills [--json]                  list and lint the skills; exit 1 on an error
  tally skills test [NAME...] [--json]   run routing tests (default: the workspace's skills)
  tally permissions [--json]             list remembered approvals; also: remove PREFIX, clear
  tally mcp [--json]                     list the MCP servers; also: approve NAME, withdraw NAME, tools NAME
  tally --version                        print the version

Options for run:
  --workspace DIR       the folder to work in (default: the current one)
  --transcript FILE     where to record the chat; an existing one is continued
  --provider NAME       the protocol: anthropic (default) for /v1/messages, openai for /chat/completions
  --model ID            default: claude-sonnet-5-6
  --base-url URL        default: ANTHROPIC_BASE_URL or OPENAI_BASE_URL, else the vendor's API
  --approve MODE        read-only, ask (default), edits or all
  --strategy NAME       how the status block is delivered: auto (default), append, replace or off
  --max-turns N         default: 100
  --time-budget 10m     tell the model how long it has
  --context-window N    the model's context window in tokens, such as 16384 or 200k (default: the server's)
  --context-mode MODE   what stays in view in a long chat: full, recent or retrieve (default)
  --shell NAME          auto (default), bash, zsh, powershell or cmd
  --effort LEVEL        low, medium, high, xhigh or max
  --gauges-off A,B      leave these gauges out of the status block
  --verify-timeout 10m  how long a verify command may take
  --json                print one JSON object in place of the answer

Options for skills, permissions and mcp:
  --workspace DIR       as for run
  --folder DIR          for skills: look only here; can be repeated
  --repeat N            how often each routing case is sent (default: 3)
  --provider, --model, --base-url, --effort, --context-window   for routing tests, as for run

ANTHROPIC_API_KEY goes only to the Anthropic API or to ANTHROPIC_BASE_URL, and OPENAI_API_KEY only to the
OpenAI API or to OPENAI_BASE_URL. Other servers get TALLY_API_KEY.
Exit codes: 0 done or clean, 1 failed or drift found, 2 input refused, 3 stopped at a limit.`;
