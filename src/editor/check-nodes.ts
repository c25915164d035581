import * as vscode from "vscode";
import { checkTitle, wordCounts } from "../block/receipt";
import { type CheckRecord, isOutdated, standingOf } from "../facts/checks";
import type { ChatFacts } from "../facts/facts";
import { compare } from "../proof/comparison";
import { workChecks } from "../status/standing";
import { placeIn } from "../text/file-refs";
import type { CheckRun } from "../transcript/facts";
import { resolvePath, type Workspace } from "../workspace/workspace";
import { ERROR, icon, leaf, type Look, PASSED, type PlanNode, WARNING } from "./plan-nodes";
import { uriOf } from "./tabs";

const LOOKS: Record<ReturnType<typeof standingOf> | "timed out", Look> = {
  passed: [vscode.l10n.t("passed"), "beaker", PASSED],
  failed: [vscode.l10n.t("failed"), "error", ERROR],
  "timed out": [vscode.l10n.t("timed out"), "error", ERROR],
  stale: [vscode.l10n.t("stale"), "warning", WARNING],
  flaky: [vscode.l10n.t("flaky"), "warning", WARNING],
  empty: [vscode.l10n.t("no tests ran"), "warning", WARNING],
  unknown: [vscode.l10n.t("no result"), "question", WARNING],
};

/**
 * The checks of the present work, each with its failing tests. Assertions show as the evidence of their todos.
 * With no workspace, a test opens no file.
 */
export function checkNodes(facts: ChatFacts, workspace?: Workspace): PlanNode[] {
  function testNodes(run: CheckRun): PlanNode[] {
    const { broken, already } = compare(run, facts.work.oldRuns(), facts.readings.tests?.added);
    return (run.failing ?? []).map(({ name, place }) => {
      const at = placeIn(run.cwd, place);
      const line = Math.max((at?.line ?? 1) - 1, 0);
      const isOld = already.includes(name);
      return {
        ...leaf(name, 0),
        description: isOld
          ? vscode.l10n.t("failed before")
          : broken.includes(name) && vscode.l10n.t("broken"),
        iconPath: icon(["close", isOld ? undefined : ERROR]),
        command: at &&
          workspace && {
            title: vscode.l10n.t("Open"),
            command: "vscode.open",
            arguments: [
              uriOf(resolvePath(workspace, at.path)),
              { selection: new vscode.Range(line, 0, line, 0) },
            ],
          },
      };
    });
  }

  function checkNode(record: CheckRecord): PlanNode {
    const run = record.known?.run ?? record.last;
    const standing = standingOf(record);
    const [words, ...look] = LOOKS[run.result === "timed_out" ? "timed out" : standing];
    const tests = testNodes(run);
    const { Expanded, None } = vscode.TreeItemCollapsibleState;
    const changed = standing !== "stale" && isOutdated(record) && vscode.l10n.t("files changed since");
    return {
      ...leaf(`${words} · ${checkTitle(run)}`, run.turn),
      id: `check ${record.key} ${tests.length > 0}`,
      description: [standing !== "stale" && wordCounts(run.totals ?? {}), changed]
        .filter(Boolean)
        .join(" · "),
      iconPath: icon(look),
      collapsibleState: tests.length > 0 ? Expanded : None,
      children: () => tests,
    };
  }

  const ran = workChecks(facts);
  const stillFailing = facts.checks
    .current()
    .filter((record) => !ran.includes(record) && standingOf(record) === "failed" && !isOutdated(record));
  return [...stillFailing, ...ran].filter(({ last }) => last.kind !== "assertion").map(checkNode);
}
