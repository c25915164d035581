name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    # PowerShell would swallow the -- before a script's arguments.
    shell: bash

jobs:
  test:
    name: ${{ matrix.os }}, Node ${{ matrix.node }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, node: 20 }
          - { os: ubuntu-latest, node: 22 }
          - { os: macos-latest, node: 22 }
          - { os: windows-latest, node: 22 }
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - name: Cache the editors and shells
        uses: actions/cache@v5
        with:
          path: |
            ~/.cache/tally-dev
            ~/Library/Caches/tally-dev
            ~/AppData/Local/tally-dev
          key: programs-${{ matrix.os }}-${{ matrix.node }}-${{ hashFiles('scripts/install/*', 'scripts/editor/desktop.ts') }}

      - run: npm run package
      - if: matrix.node == 20
        uses: actions/upload-artifact@v6
        with:
          name: vsix
          path: tally-*.vsix
          if-no-files-found: error

      - name: Everything, with code-server as the editor
        if: runner.os == 'Linux'
        run: npm test
      - name: The host suite in desktop VS Code
        if: ${{ !cancelled() && runner.os == 'Linux' && matrix.node == 22 }}
        run: xvfb-run --auto-servernum npm test -- host

      # The browser suite presses Linux's keys.
      - name: The suites that need no code-server
        if: runner.os == 'macOS'
        run: npm test -- unit headless shells host

      # Most tests give the agent bash commands, links or signals.
      - name: Providers, stored chats and parsers
        if: runner.os == 'Windows'
        run: npx mocha --exit --forbid-only test/unit/{model-*,stored-chats,delivery,skills-parse,l10n}.test.ts
      - name: Activation and keys in desktop VS Code
        if: ${{ !cancelled() && runner.os == 'Windows' }}
        run: npm test -- host --grep "^the (manifest|key for a server) "

      - name: The packages, and a task with the installed command
        if: ${{ !cancelled() && runner.os != 'Linux' }}
        run: npx mocha --exit --forbid-only test/scripts/{packages,notices}.test.ts
