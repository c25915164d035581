import { readLine } from "../src/checks/line";
import { judge } from "../src/checks/result";
import { scopeOf } from "../src/checks/scope";
import { inferParts } from "../src/checks/trace/infer";
import type { VerifyResult } from "../src/planning/items";
import { advancePhase, writePhases } from "../src/planning/phases";
import { needsVerifying, settleTodos, type TodoInput, writeTodos } from "../src/planning/todos";
import { lastingOf } from "../src/rules/lasting";
import { createSieve } from "../src/runners/sieve";
import { shortHash } from "../src/text/hash";
import { quoteWhole } from "../src/text/quote";
import { describeRun } from "../src/tools/command-checks";
import { ToolError } from "../src/tools/tool";
import { checkKey, type CheckRun } from "../src/transcript/facts";
import type { Workspace } from "../src/workspace/workspace";
import type { SimulatedCall, Span, Stage } from "./simulation";

const WORKSPACE: Workspace = { roots: ["/shop"], trusted: true };

/** Nothing runs, so each check has what the line's exit code proves of it. */
function recordChecks({ state, report }: Stage, source: string, span: Span, exit: number, output = ""): void {
  const line = readLine(source, WORKSPACE.roots[0], {
    workspace: WORKSPACE,
    shell: { name: "bash", program: "bash" },
    declaredChecks: state.facts.counters.rules().checks,
    isCheck: () => false,
  });
  const sieve = createSieve();
  sieve.add(output);
  const parts = inferParts(line, { exit }, sieve).filter(({ site }) => site.isCheck);
  const runs = parts.map(({ site, exit: own, output: said }): CheckRun => {
    const evidence = { summary: said?.end().lines ?? [], lineFailed: own === undefined && exit !== 0 };
    return {
      ...{ command: site.title, cwd: ".", name: site.name, kind: "tests", scope: scopeOf(site, undefined) },
      ...{
        exit: own,
        evidence,
        ...judge(own, evidence),
        ...span,
        content: state.facts.readings.files?.content,
      },
    };
  });
  report.facts.checks = [...(report.facts.checks ?? []), ...runs];
  report.notes.push(...runs.map(describeRun));
}

export function command(line: string, { exit = 0, output = "done", ms = 100 } = {}): SimulatedCall {
  return {
    name: "run_command",
    input: { command: line },
    run(stage) {
      recordChecks(stage, line, stage.spend("run", ms), exit, output);
      const lasting = exit === 0 || stage.report.facts.checks?.length ? undefined : lastingOf(output);
      Object.assign(stage.report.facts, { exit, empty: output === "", lasting });
      return exit === 0 ? output || "[No output.]" : new ToolError("command_failed", output);
    },
  };
}

export function background(line: string): SimulatedCall {
  return {
    name: "run_command",
    input: { command: line, background: true },
    run(stage) {
      stage.spend("run", 5);
      const id = stage.state.facts.jobs.lastId + 1;
      stage.report.facts.jobs = [{ id, command: line }];
      stage.report.notes.push(`job ${id} started`);
      return "It is running.";
    },
  };
}

export function read(path: string, text = "text"): SimulatedCall {
  return {
    name: "read_file",
    input: { path },
    run(stage) {
      stage.spend("read", 2);
      stage.report.facts.seen = { path, hash: shortHash(text), partial: false };
      return text;
    },
  };
}

export function search(pattern: string, matches: string[]): SimulatedCall {
  return {
    name: "search",
    input: { pattern },
    run(stage) {
      stage.spend("read", 30);
      stage.report.facts.empty = matches.length === 0;
      return matches.join("\n") || "No matches.";
    },
  };
}

export function edit(path: string, from = "old", to = "new"): SimulatedCall {
  return {
    name: "edit_file",
    input: { path, old_text: from, new_text: to },
    run(stage) {
      stage.spend("write", 8);
      stage.change(path);
      stage.report.facts.wrote = { path };
      stage.report.notes.push(`wrote ${quoteWhole(path)}`);
      stage.report.diff = `@@ -1,1 +1,1 @@\n-${from}\n+${to}`;
      return "Made 1 replacement.";
    },
  };
}

/** Each `verify` must be one of the usual runners by itself, and passes. */
export function todos(inputs: TodoInput[]): SimulatedCall {
  return {
    name: "write_todos",
    input: { todos: inputs.map(({ title, ...rest }) => ({ content: title, ...rest })) },
    run(stage) {
      stage.spend("count", 1);
      const written = writeTodos(stage.state.facts.plan.current(), inputs);
      const lines = new Set(written.todos.filter(needsVerifying).map(({ verify }) => verify));
      const results = [...lines].map((line): [string, VerifyResult] => {
        recordChecks(stage, line, stage.spend("run", 3200, line), 0);
        const { facts } = stage.report;
        (facts.verifies ??= []).push({ command: line, steps: [], runs: [(facts.checks?.length ?? 0) - 1] });
        stage.report.notes.push(`verify ${quoteWhole(line)} passed`);
        return [line, { verdict: "passed", check: [checkKey({ command: line, cwd: "." })] }];
      });
      stage.report.facts.plan = settleTodos(written, new Map(results));
      return `${inputs.filter(({ status }) => status === "completed").length}/${inputs.length} completed.`;
    },
  };
}

export function plan(goal: string, titles: string[]): SimulatedCall {
  const phases = titles.map((title) => ({ title }));
  return {
    name: "plan",
    input: { goal, phases },
    run(stage) {
      stage.spend("count", 1);
      stage.report.facts.plan = writePhases(stage.state.facts.plan.current(), goal, phases);
      return `Planned ${phases.length} phases.`;
    },
  };
}

export function advance(summary: string): SimulatedCall {
  return {
    name: "advance",
    input: { summary },
    run(stage) {
      stage.spend("count", 1);
      stage.report.facts.plan = advancePhase(stage.state.facts.plan.current(), undefined);
      return "The phase is done.";
    },
  };
}
