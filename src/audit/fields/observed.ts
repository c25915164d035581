import { plural } from "../../text/plural";
import { formatClock, formatDuration } from "../../text/time";
import type { ProbeName } from "../../transcript/readings";
import type { Block } from "../block";
import { type Expected, type Field, joined, these } from "../field";
import { lateness, type Ledger, spentMs } from "../ledger";

/** The readings that no message can show. They are compared with what was logged when they were taken. */
export function observedField(ledger: Ledger): Field {
  const { observed } = ledger;
  const names = (block: Block, key: string, all: string[]): string =>
    block.list(key, all.slice(0, 5).map(block.name), all.length);

  function time(): string {
    if (!observed.clock) return "unknown";
    const { budgetMs } = ledger.task;
    const spent = [spentMs(ledger), ...(budgetMs ? [budgetMs] : [])].map(formatDuration).join(" of ");
    return `${formatClock(observed.clock.now, observed.clock.offsetMinutes)}; task running ${spent}`;
  }

  function git(block: Block): string {
    const age = lateness(ledger, "git");
    if (!observed.git || age === undefined) return "git unknown";
    const { branch, changed } = observed.git.repository ?? {};
    if (changed === undefined) return `not a git repository${age}`;
    return `git ${branch === undefined ? "detached" : block.name(branch)}, ${plural(changed, "file")} changed${age}`;
  }

  function workspace(block: Block): string {
    if (!observed.workspace) return "unknown";
    const { roots, os, shell, trusted } = observed.workspace;
    return joined(
      block.name(roots[0] ?? ""),
      roots.length > 1 && `other roots ${names(block, "workspace", roots.slice(1))}`,
      `${os}, ${shell}`,
      trusted ? git(block) : "restricted mode",
    );
  }

  function editor(block: Block): string {
    const { active, unsaved = [] } = observed.editor ?? {};
    const range = [...new Set(active?.lines)];
    const selected =
      range.length > 0 ? `, ${range.length === 1 ? "line" : "lines"} ${range.join("-")} selected` : "";
    return joined(
      active && `active ${block.name(active.path)}${selected}`,
      unsaved.length > 0 && `unsaved ${names(block, "editor", unsaved)}`,
    );
  }

  function problems(block: Block): string {
    const { errors = 0, newErrors, files = [], unchecked = [] } = observed.problems ?? {};
    return joined(
      errors > 0 &&
        `${plural(errors, "error")} (${newErrors} new in this task) in ${names(block, "problems", files)}`,
      unchecked.length > 0 && `unknown for ${names(block, "problems", unchecked)}`,
    );
  }

  function aged(probe: ProbeName, text: string): string {
    const age = lateness(ledger, probe);
    return age === "" ? text : age && text ? text + age : "unknown";
  }

  function line(gauge: string, key: string, text: string, ...seqs: (number | undefined)[]): Expected {
    return { gauge, field: key, basis: "observed", key, text, sources: these(...seqs) };
  }

  return {
    expect: (block) => [
      line("time", "time", time(), ledger.task.seq, observed.clock?.seq),
      line("workspace", "workspace", workspace(block), observed.workspace?.seq, observed.git?.seq),
      line("editor", "editor", aged("editor", editor(block)), observed.editor?.seq),
      line("editor", "problems", aged("problems", problems(block)), observed.problems?.seq),
      line(
        "changed_outside",
        "changed_outside",
        aged("outside", names(block, "changed_outside", observed.outside?.paths ?? [])),
        observed.outside?.seq,
      ),
    ],
  };
}
