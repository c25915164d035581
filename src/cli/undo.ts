import { homedir } from "node:os";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { type Chat, openChat } from "../agent/chat";
import { InputError } from "../agent/input-error";
import { plural } from "../text/counts";
import { quote, readable, visible } from "../text/quote";
import type { ChatEvent } from "../transcript/events";
import { describeDamage } from "../transcript/read";
import { needsWrite } from "../undo/file-plan";
import { planRestore, type RestorePlan, undoRequest } from "../undo/plan";
import { describeConcerns, describePlan } from "../undo/preview";
import { restore } from "../undo/restore";
import { isFolder } from "../workspace/files";
import type { Workspace } from "../workspace/workspace";
import { readNamedTranscript } from "./flags";
import { confirm, hasTerminal, tell, warn } from "./terminal";
import { EXIT } from "./usage";

export async function undo(args: string[]): Promise<number> {
  const options = { yes: { type: "boolean" } } as const;
  const { values, positionals } = parseArgs({ args, allowPositionals: true, options });
  const { file, events, damage } = readNamedTranscript(positionals);
  if (damage && damage.kind !== "torn")
    throw new InputError(`${describeDamage(file, damage)} Nothing was changed.`);
  const chat = openChat(resolve(file), {
    workspace: { roots: rootsOf(events), trusted: true },
    settings: () => Promise.reject(new Error("Undoing needs no model.")),
    onWarning: warn,
  });
  try {
    return await undoLast(chat, values.yes ?? false);
  } finally {
    await chat.close();
  }
}

function rootsOf(events: ChatEvent[]): Workspace["roots"] {
  const readings = events.flatMap((event) => (event.type === "observation" ? [event.reading] : []));
  const named = readings.findLast((reading) => reading.kind === "workspace")?.roots ?? [];
  const [first, ...others] = named.map((root) => root.replace(/^~/, () => homedir()));
  if (!first) throw new InputError("This chat has had no task, so there is nothing to undo.");
  if (!isFolder(first))
    throw new InputError(`The chat's workspace, ${first}, is gone. Make that folder again, then undo.`);
  return [first, ...others];
}

async function undoLast(chat: Chat, acceptsDefaults: boolean): Promise<number> {
  const request = undoRequest(chat.events);
  const plan = request && (await planRestore(chat, request));
  if (!plan || plan.files.filter(needsWrite).length + plan.blocked.length === 0) {
    console.log("There is nothing to undo: no change of the last task is left.");
    return EXIT.ok;
  }
  const what = plan.kind === "undo" ? "the last undo" : "the last task's changes";
  const heading = `Taking back ${what} in ${chat.workspace.roots[0]}`;
  console.log(visible(readable(`${heading}\n\n${describePlan(plan, Infinity)}\n`)));

  const allowed = acceptsDefaults ? [] : await askLeave(plan);
  if (!allowed) {
    tell("Nothing was changed.");
    return EXIT.failed;
  }
  const chosen = plan.files.filter((each) => each.concerns.length === 0 || allowed.includes(each.file));
  if (!chosen.some(needsWrite)) {
    console.log("Nothing was changed.");
    return plan.blocked.length > 0 ? EXIT.failed : EXIT.ok;
  }
  const done = await restore(chat, plan, allowed);
  if (done === "outdated") throw new Error("A file changed meanwhile, so nothing was done. Run it again.");
  const failed = (done.left ?? []).filter(({ path }) => chosen.some((each) => each.path === path));
  for (const { path, why } of failed) tell(`${quote(path, 300)} was not restored: ${readable(why)}`);
  console.log(
    `Restored ${plural(done.paths?.length ?? 0, "file")}. Run the same command again to undo this.`,
  );
  return failed.length + plan.blocked.length > 0 ? EXIT.failed : EXIT.ok;
}

/** Resolves to the files that may be restored in spite of their concerns, or to nothing if the user declines. */
async function askLeave({ files }: RestorePlan): Promise<string[] | undefined> {
  if (!hasTerminal())
    throw new InputError("Nothing was changed, as there is no terminal to ask on. Add --yes to go ahead.");
  let isInterrupted = false;
  const ask = async (question: string): Promise<boolean> =>
    !isInterrupted && confirm(visible(question), undefined, () => (isInterrupted = true));
  const doubtful = files.filter(({ concerns }) => concerns.length > 0);
  const allowed: string[] = [];
  if (doubtful.length > 0 && (await ask(`Choose among the ${plural(doubtful.length, "file")} left alone?`)))
    for (const each of doubtful)
      if (await ask(`${quote(each.path, 300)}: ${describeConcerns(each)}. Restore it?`))
        allowed.push(each.file);
  return (await ask("Go ahead?")) ? allowed : undefined;
}
