import { plural } from "../../text/plural";
import { restoreTags } from "../../text/tags";
import { formatDuration } from "../../text/time";
import { type Field, joined, soFar, these } from "../field";
import type { Exchange, Ledger } from "../ledger";

/** The files edited in this task, and the jobs. */
export function activityField(ledger: Ledger): Field {
  let edited = new Set<string>();
  let edits: number[] = [];
  const jobs = new Map<number, { command: string; since: number; seq: number }>();
  let ended: { phrase: string; seq: number; toldAt: number }[] = [];

  function read({ header: { notes }, call, seq, at, durationMs }: Exchange): void {
    notes.forEach(({ shape, names }, index) => {
      if (shape.startsWith("wrote §")) {
        edited.add(names[0] ?? "");
        edits.push(seq);
      }
      const id = /^job (\d+) started$|^left job (\d+) running$/.exec(shape)?.slice(1).join("");
      if (!id) return;
      const verify = notes.slice(index).find((note) => note.shape.startsWith("verify §"))?.names[0];
      jobs.set(Number(id), {
        command: verify ?? restoreTags(String(call.input.command)).trim(),
        since: at - durationMs,
        seq,
      });
    });
  }

  return {
    fold({ event, exchange, endsRound }) {
      if (event.type === "user") [edited, edits] = [new Set(), []];
      if (endsRound && event.type === "reply") ended = ended.filter(({ toldAt }) => toldAt > ledger.requests);
      if (exchange) read(exchange);
      if (event.type === "observation" && event.reading.kind === "job_end" && jobs.delete(event.reading.id)) {
        const { id, exit } = event.reading;
        ended.push({
          phrase: exit === undefined ? `job ${id}` : `job ${id} (exit ${exit})`,
          seq: event.seq,
          toldAt: ledger.requests + 1,
        });
      }
    },

    expect(block) {
      const firstEdited: string[] = [];
      for (const path of edited) if (firstEdited.push(block.name(path)) === 5) break;
      const now = ledger.observed.clock?.now ?? 0;
      const running = [...jobs].map(
        ([id, { command, since }]) => `job ${id} ${block.name(command)} for ${formatDuration(now - since)}`,
      );
      return [
        {
          gauge: "workspace",
          field: "edited",
          basis: "recounted",
          key: "edited",
          text:
            edited.size > 0
              ? `${plural(edited.size, "file")} in this task: ${block.list("edited", firstEdited, edited.size)}`
              : "",
          sources: soFar(edits),
        },
        {
          gauge: "workspace",
          field: "jobs",
          basis: "observed",
          key: "jobs",
          text: joined(
            jobs.size > 0 && `${jobs.size} running: ${block.list("jobs", running)}`,
            ended.length > 0 &&
              `just ended: ${block.list(
                "jobs",
                ended.map(({ phrase }) => phrase),
              )}`,
          ),
          sources: these(...[...jobs.values(), ...ended].map(({ seq }) => seq)),
        },
      ];
    },
  };
}
