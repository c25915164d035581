import { plural } from "../../text/plural";
import { formatDuration } from "../../text/time";
import type { ReadingOf } from "../../transcript/readings";
import { ageOf, clauses, type Gauge, type Line, listOf, namesOf, type View } from "../gauge";
import { endsRound } from "../task";

export interface WorkspaceGauge extends Gauge {
  /** The files that the file tools changed in this task, each with the time of its last edit. */
  edited(): ReadonlyMap<string, number>;
  runningJobs(): number[];
  lastJobId(): number;
}

export function workspaceGauge(): WorkspaceGauge {
  let place: ReadingOf<"workspace"> | undefined;
  let git: ReadingOf<"git"> | undefined;
  let edited = new Map<string, number>();
  const running = new Map<number, { command: string; startedAt: number }>();
  let justEnded: { id: number; exit?: number; shown?: boolean }[] = [];
  let lastJobId = 0;

  function describeGit(view: View): string {
    const age = ageOf("git", view);
    if (age === undefined || !git) return "git unknown";
    if (!git.repository) return `not a git repository${age}`;
    const { branch, changed } = git.repository;
    return `git ${branch === undefined ? "detached" : view.name(branch)}, ${plural(changed, "file")} changed${age}`;
  }

  function describePlace(
    { roots: [cwd = "", ...others], os, shell, trusted }: ReadingOf<"workspace">,
    view: View,
  ): string {
    return clauses(
      view.name(cwd),
      others.length > 0 && `other roots ${namesOf(others, view)}`,
      `${os}, ${shell}`,
      trusted ? describeGit(view) : "restricted mode -> nothing can be written or run",
    );
  }

  function describeJobs(view: View): string {
    const live = listOf([...running], Math.min(view.items, 5), ([id, { command, startedAt }]) => {
      return `job ${id} ${view.name(command)} for ${formatDuration(view.clock.now - startedAt)}`;
    });
    const ended = listOf(
      justEnded,
      view.items,
      ({ id, exit }) => `job ${id}${exit === undefined ? "" : ` (exit ${exit})`}`,
    );
    return clauses(live && `${running.size} running: ${live}`, ended && `just ended: ${ended}`);
  }

  return {
    edited: () => edited,
    runningJobs: () => [...running.keys()],
    lastJobId: () => lastJobId,

    fold(event) {
      if (event.type === "user") edited = new Map();
      else if (endsRound(event)) justEnded = justEnded.filter((job) => !job.shown);
      if (event.type === "request") justEnded = justEnded.map((job) => ({ ...job, shown: true }));
      if (event.type === "tool_result") {
        if (event.facts.wrote) edited.set(event.facts.wrote.path, event.at);
        for (const { id, command } of event.facts.jobs ?? []) {
          running.set(id, { command, startedAt: event.at - event.durationMs });
          lastJobId = Math.max(lastJobId, id);
        }
      }
      if (event.type !== "observation") return;
      const { reading } = event;
      if (reading.kind === "workspace") place = reading;
      if (reading.kind === "git") git = reading;
      if (reading.kind === "job_end" && running.delete(reading.id))
        justEnded.push({ id: reading.id, exit: reading.exit });
    },

    lines(view) {
      const first: string[] = [];
      for (const path of edited.keys()) if (first.push(view.name(path)) >= Math.min(view.items, 5)) break;
      const rest = edited.size > first.length ? ` and ${edited.size - first.length} more` : "";
      const lines: Line[] = [
        { key: "workspace", text: place ? describePlace(place, view) : "unknown" },
        {
          key: "edited",
          text:
            edited.size > 0 ? `${plural(edited.size, "file")} in this task: ${first.join(", ")}${rest}` : "",
        },
        { key: "jobs", text: describeJobs(view) },
      ];
      return lines.filter(({ text }) => text);
    },
  };
}
