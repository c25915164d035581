import * as vscode from "vscode";
import type { CaseResult } from "../../authoring/routing";
import { isForModel, listingOf } from "../../skills/catalog";
import type { Routing, RoutingCase } from "../../skills/routing-file";
import type { Skill } from "../../skills/skill";
import { oneLine } from "../../text/clip";
import { sum } from "../../text/counts";
import { readable, visible } from "../../text/quote";
import { plainLabel, plainText } from "../plain-text";
import { editorRange } from "./documents";
import type { Library } from "./library";

/** A run of more requests than this asks first. */
const MANY_REQUESTS = 100;
const AFTER_ACTIVATION_MS = 1000;

interface Tested {
  skill: Skill;
  routing: Routing & { file: string };
}

interface Suite {
  skill: Skill;
  item: vscode.TestItem;
  cases: Map<RoutingCase, vscode.TestItem>;
}

/** The `routing.yaml` of each of the user's skills, in the Test Explorer. */
export function registerRoutingTests(
  { subscriptions, secrets }: vscode.ExtensionContext,
  library: Library,
): void {
  /** It puts the Testing icon in the activity bar, so it exists only while there are tests. */
  let controller: vscode.TestController | undefined;
  let loading: Promise<Suite[]> | undefined;
  /** As it was when the tests were last listed. */
  let catalog: string | undefined;

  /** One at a time, so that an older list cannot replace a newer one. */
  function load(): Promise<Suite[]> {
    return (loading = Promise.resolve(loading).then(async () => {
      const skills = await library.skills();
      const tested = await findRoutings(skills);
      if (catalog !== catalogOf(skills)) controller?.invalidateTestResults();
      catalog = catalogOf(skills);
      if (tested.length > 0) return listSuites((controller ??= createController()), tested);
      controller?.dispose();
      controller = undefined;
      return [];
    }));
  }
  const reload = (): Promise<Suite[]> => library.refresh().then(load);

  function createController(): vscode.TestController {
    const created = vscode.tests.createTestController("tally.routing", vscode.l10n.t("Skill routing"));
    created.refreshHandler = async () => void (await reload());
    created.createRunProfile(vscode.l10n.t("Ask the model"), vscode.TestRunProfileKind.Run, runTests, true);
    return created;
  }

  async function runTests(request: vscode.TestRunRequest, token: vscode.CancellationToken): Promise<void> {
    const { DEFAULT_REPEATS } = await import("../../authoring/routing");
    const suites = chosen(await reload(), request);
    const requests = sum(suites, ({ cases }) => cases.size * DEFAULT_REPEATS);
    const question = vscode.l10n.t(
      "The skills' routing tests make {0} requests to the model. Run them?",
      requests,
    );
    // Run All Tests is mostly meant for a project's own tests, and must not spend money unasked.
    const mustAsk = requests > (request.include ? MANY_REQUESTS : 0);
    if (mustAsk && !(await vscode.window.showWarningMessage(question, { modal: true }, vscode.l10n.t("Run"))))
      return;
    if (!controller || suites.length === 0) return;

    const run = controller.createTestRun(request);
    const stop = new AbortController();
    for (const each of [token, run.token]) each.onCancellationRequested(() => stop.abort());
    if (token.isCancellationRequested) stop.abort();
    const skills = await library.skills();
    try {
      await runSuites(suites, run, skills, secrets, stop.signal);
    } finally {
      run.end();
      if (catalog !== catalogOf(skills)) controller?.invalidateTestResults();
    }
  }

  const start = setTimeout(() => void load(), AFTER_ACTIVATION_MS);
  subscriptions.push(
    library.onChange(load),
    new vscode.Disposable(() => {
      clearTimeout(start);
      controller?.dispose();
    }),
  );
}

/** The model chooses among all the descriptions, so a change to any of them can change any result. */
function catalogOf(skills: readonly Skill[]): string {
  return JSON.stringify(skills.filter(isForModel).map(listingOf));
}

async function findRoutings(skills: readonly Skill[]): Promise<Tested[]> {
  const tested: Tested[] = [];
  for (const skill of skills.filter((each) => isForModel(each) && each.source !== "bundled")) {
    const { loadRouting } = await import("../../skills/routing-file");
    const routing = await loadRouting(skill);
    // A skeleton has nothing to run yet, and nothing to report.
    if (routing && (routing.cases.length > 0 || errorIn(routing))) tested.push({ skill, routing });
  }
  return tested;
}

function errorIn({ problems }: Routing): string | undefined {
  return problems.find(({ severity }) => severity === "error")?.message;
}

/** Reuses the existing items, as a new item has no result. */
function listSuites(controller: vscode.TestController, tested: Tested[]): Suite[] {
  const suites: Suite[] = [];
  for (const { skill, routing } of tested) {
    const uri = vscode.Uri.file(routing.file);
    const item = controller.items.get(routing.file) ?? controller.createTestItem(routing.file, "", uri);
    // No description: the editor would give a screen reader that in place of the label.
    item.label = plainLabel(skill.name);
    const error = errorIn(routing);
    item.error = error && readable(error);
    const cases = new Map<RoutingCase, vscode.TestItem>();
    for (const each of routing.cases) {
      const label = `${each.expect.replace("_", " ")}: ${visible(oneLine(each.request))}`;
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
  skills: readonly Skill[],
  secrets: vscode.SecretStorage,
  signal: AbortSignal,
): Promise<void> {
  const { describeCost, describeResult, runRouting } = await import("../../authoring/routing");
  const waiting = new Set(suites.flatMap(({ cases }) => [...cases.values()]));
  const results: CaseResult[] = [];
  const print = (line: string): void => run.appendOutput(`${visible(line).replaceAll("\n", "\r\n")}\r\n`);
  waiting.forEach((item) => run.enqueued(item));

  function report(result: CaseResult, item: vscode.TestItem): void {
    results.push(result);
    waiting.delete(item);
    const outcome = readable(describeResult(result));
    print(`  ${result.passed ? "pass" : "FAIL"}  ${item.label} (${outcome})`);
    if (result.passed) return run.passed(item);
    const message = new vscode.TestMessage(outcome);
    message.location = item.uri && item.range && new vscode.Location(item.uri, item.range);
    run.failed(item, message);
  }

  try {
    const { readModelSettings } = await import("../settings");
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
    const message = readable((error as Error).message);
    if (!signal.aborted) print(message);
    for (const item of waiting) {
      if (signal.aborted) run.skipped(item);
      else run.errored(item, new vscode.TestMessage(message));
    }
  }
  if (results.length > 0) print(describeCost(results));
}
