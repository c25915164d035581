import * as vscode from "vscode";
import type { CaseResult } from "../../agent/routing";
import { isForModel } from "../../skills/catalog";
import type { RoutingCase } from "../../skills/routing-file";
import type { Skill } from "../../skills/skill";
import { visible } from "../../text/visible";
import { plainText } from "../plain-text";
import type { Library } from "./library";
import { readModelSettings } from "./model";
import { editorRange } from "./ranges";

/** A run of more requests than this asks first. */
const MANY_REQUESTS = 100;

interface Suite {
  skill: Skill;
  item: vscode.TestItem;
  cases: Map<RoutingCase, vscode.TestItem>;
}

/** Each `routing.yaml` in the Test Explorer. None is read until that view asks for them. */
export function registerRoutingTests(
  { subscriptions, secrets }: vscode.ExtensionContext,
  library: Library,
): void {
  const controller = vscode.tests.createTestController("tally.routing", "Skill routing");
  let loading: Promise<Suite[]> | undefined;

  /** One at a time, so that an older list cannot replace a newer one. */
  const load = (): Promise<Suite[]> =>
    (loading = Promise.resolve(loading).then(async () => listSuites(controller, await library.refresh())));

  async function runTests(request: vscode.TestRunRequest, token: vscode.CancellationToken): Promise<void> {
    const { DEFAULT_REPEATS } = await import("../../agent/routing");
    // Run All Tests is mostly meant for a project's own tests, and must not spend money unasked.
    const isRunAll = !request.include;
    const suites = chosen(await load(), request).filter(
      ({ skill }) => !isRunAll || skill.source !== "bundled",
    );
    const requests = suites.reduce((sum, { cases }) => sum + cases.size * DEFAULT_REPEATS, 0);
    const question = `The skills' routing tests make ${requests} requests to the model. Run them?`;
    const mustAsk = requests > (isRunAll ? 0 : MANY_REQUESTS);
    if (mustAsk && !(await vscode.window.showWarningMessage(question, { modal: true }, "Run"))) return;

    const run = controller.createTestRun(request);
    if (suites.length === 0) {
      run.appendOutput("No routing tests were run. Those of bundled skills run only when you pick them.\r\n");
      return run.end();
    }
    const stop = new AbortController();
    for (const each of [token, run.token]) each.onCancellationRequested(() => stop.abort());
    if (token.isCancellationRequested) stop.abort();
    try {
      await runSuites(suites, run, { skills: await library.skills(), secrets, signal: stop.signal });
    } finally {
      run.end();
    }
  }

  controller.resolveHandler = controller.refreshHandler = async () => void (await load());
  controller.createRunProfile("Ask the model", vscode.TestRunProfileKind.Run, runTests, true);
  const isRouting = ({ uri }: vscode.TextDocument): boolean => /\/routing\.ya?ml$/i.test(uri.path);
  subscriptions.push(
    controller,
    library.onChange(() => loading && void load()),
    // For the run buttons in the file's margin.
    vscode.workspace.onDidOpenTextDocument((document) => isRouting(document) && load()),
  );
}

/** Items are kept where they can be, as their results go with them. */
async function listSuites(controller: vscode.TestController, skills: readonly Skill[]): Promise<Suite[]> {
  const { loadRouting } = await import("../../skills/routing-file");
  const suites: Suite[] = [];
  for (const skill of skills) {
    const routing = isForModel(skill) ? await loadRouting(skill) : undefined;
    if (!routing) continue;
    const uri = vscode.Uri.file(routing.file);
    const item = controller.items.get(routing.file) ?? controller.createTestItem(routing.file, "", uri);
    // No description: the editor would give a screen reader that in place of the label.
    item.label = plainText(visible(skill.name)) + (skill.source === "bundled" ? " (bundled)" : "");
    item.error = routing.problems.find(({ severity }) => severity === "error")?.message;
    const cases = new Map<RoutingCase, vscode.TestItem>();
    for (const each of routing.cases) {
      const label = `${each.expect.replace("_", " ")}: ${visible(each.request.replace(/\s+/g, " "))}`;
      const id = `${each.expect} ${each.request}`;
      const child = item.children.get(id) ?? controller.createTestItem(id, plainText(label), uri);
      child.range = editorRange(each.range);
      cases.set(each, child);
    }
    item.children.replace([...cases.values()]);
    suites.push({ skill, item, cases });
  }
  controller.items.replace(suites.map(({ item }) => item));
  return suites;
}

function chosen(suites: Suite[], { include, exclude = [] }: vscode.TestRunRequest): Suite[] {
  return suites.flatMap((suite) => {
    const covers = (items: readonly vscode.TestItem[], item: vscode.TestItem): boolean =>
      items.includes(item) || items.includes(suite.item);
    const isChosen = (item: vscode.TestItem): boolean =>
      (!include || covers(include, item)) && !covers(exclude, item);
    const cases = new Map([...suite.cases].filter(([, item]) => isChosen(item)));
    return cases.size > 0 || isChosen(suite.item) ? [{ ...suite, cases }] : [];
  });
}

async function runSuites(
  suites: Suite[],
  run: vscode.TestRun,
  {
    skills,
    secrets,
    signal,
  }: { skills: readonly Skill[]; secrets: vscode.SecretStorage; signal: AbortSignal },
): Promise<void> {
  const { describeCost, describeResult, runRouting } = await import("../../agent/routing");
  const waiting = new Set(suites.flatMap(({ cases }) => [...cases.values()]));
  const results: CaseResult[] = [];
  const print = (line: string): void => run.appendOutput(`${visible(line).replaceAll("\n", "\r\n")}\r\n`);
  waiting.forEach((item) => run.enqueued(item));

  function report(result: CaseResult, item: vscode.TestItem): void {
    results.push(result);
    waiting.delete(item);
    const outcome = describeResult(result);
    print(`  ${result.passed ? "pass" : "FAIL"}  ${item.label} (${outcome})`);
    if (result.passed) return run.passed(item);
    const message = new vscode.TestMessage(outcome);
    message.location = item.uri && item.range && new vscode.Location(item.uri, item.range);
    run.failed(item, message);
  }

  try {
    const settings = await readModelSettings(secrets);
    for (const { skill, item, cases } of suites) {
      print(skill.name);
      if (typeof item.error === "string") run.errored(item, new vscode.TestMessage(item.error));
      if (cases.size === 0) continue;
      await runRouting({
        skill,
        cases: [...cases.keys()],
        skills,
        settings,
        signal,
        onStart: (each) => run.started(cases.get(each) ?? item),
        onResult: (result) => report(result, cases.get(result.case) ?? item),
      });
    }
  } catch (error) {
    const { message } = error as Error;
    if (!signal.aborted) print(message);
    for (const item of waiting) {
      if (signal.aborted) run.skipped(item);
      else run.errored(item, new vscode.TestMessage(message));
    }
  }
  if (results.length > 0) print(describeCost(results));
}
