version: 1
counters:
  - name: calls
    tool: run_command
    match: { command: '^\./call\.sh (?<merchant>\S+)' }
    by: merchant
    limit: 3
    at_limit: block
    scope: chat
