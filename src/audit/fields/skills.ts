import { followBranch } from "../../transcript/branch";
import type { ChatEvent } from "../../transcript/events";
import { type Block, unquote } from "../block";
import { type Field, joined, these } from "../field";
import { parseHeader } from "../header";
import type { Ledger } from "../ledger";

const STARTED = /^<tally_notice>\nThe user started the skill (".*")\.\n/;

/** From the one line of a result or a notice that only the harness writes. */
function nameIn(event: ChatEvent): string | undefined {
  if (event.type === "tool_result" && event.tool === "use_skill")
    return parseHeader(event.text).notes.find(({ shape }) => shape === "skill § loaded")?.names[0];
  const quoted = event.type === "notice" ? STARTED.exec(event.text)?.[1] : undefined;
  return quoted && unquote(quoted);
}

export function skillsField(ledger: Ledger): Field {
  const branch = followBranch(() => {
    const lastUse = new Map<string, number>();
    const lastDrop = new Map<string, number>();
    return {
      lastUse,
      lastDrop,
      fold(event: ChatEvent) {
        const name = nameIn(event);
        if (name !== undefined) lastUse.set(name, event.seq);
        for (const carried of (event.type === "epoch" && event.view?.skills) || [])
          if (carried.state === "dropped") lastDrop.set(carried.name, event.seq);
      },
    };
  });

  /** The line has several lists, and one may be the start of another, so each is looked for behind its label. */
  function labelled(block: Block, label: string, names: string[]): string {
    const parts = [5, 4, 3, 2, 1].map((count) => {
      const shown = names.slice(0, count).map(block.name);
      return `${label} ${shown.join(", ")}${count < names.length ? ` and ${names.length - count} more` : ""}`;
    });
    const claimed = block.valueAt("skills");
    return names.length === 0 ? "" : (parts.find((part) => claimed.includes(part)) ?? parts[0] ?? "");
  }

  return {
    fold: ({ event }) => branch.fold(event),

    expect(block) {
      const { lastUse, lastDrop } = branch.current();
      const uses = [...lastUse].sort(([, a], [, b]) => b - a);
      const names = uses.filter(([name, seq]) => seq > (lastDrop.get(name) ?? -1)).map(([name]) => name);
      const gone = [...lastUse.keys()].filter((name) => !names.includes(name)).sort();
      const observed = ledger.observed.skills;
      const changed = names.filter((name) => observed?.changed.includes(name));
      return [
        {
          gauge: "skills",
          field: "skills",
          basis: "recounted",
          key: "skills",
          text: joined(
            labelled(block, "loaded", names),
            labelled(block, "changed on disk", changed),
            labelled(block, "out of view", gone),
          ),
          sources: these(...lastUse.values(), ...lastDrop.values(), observed?.seq),
        },
      ];
    },
  };
}
