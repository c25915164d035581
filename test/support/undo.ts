import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { historyOf } from "../../src/agent/writes/history";
import { changeOf, unreviewedEdits } from "../../src/undo/changes";
import { planRestore } from "../../src/undo/plan";
import { restore } from "../../src/undo/restore";
import { startAgent } from "./agent";

export const linesOf = (words) => words.replaceAll(" ", "\n") + "\n";

/** `startAgent`, with what the editor's review and undo commands do. With `force`, every question gets a yes. */
export async function startUndoAgent(options = {}) {
  const agent = await startAgent(options);
  const at = (name) => join(agent.root, name);
  const plan = (request) => planRestore(agent.chat, request);
  const perform = async (request, { force = false } = {}) => {
    const shown = await plan(request);
    return restore(agent.chat, shown, force ? shown.files.map(({ file }) => file) : []);
  };
  const toMessage = (index) => ({ kind: "rewind", to: agent.events("user").at(index).seq });
  return Object.assign(agent, {
    at,
    plan,
    perform,
    toMessage,
    bytes: (name) => (existsSync(at(name)) ? readFileSync(at(name)) : undefined),
    rewind: (index, how) => perform(toMessage(index), how),
    revert: (name, how) => perform({ kind: "revert", files: [at(name)] }, how),
    undo: ({ type, seq }, how) =>
      perform(type === "rewind" ? { kind: "rewind", to: seq } : { kind: "undo_revert", review: seq }, how),
    notice: () => agent.events("notice").at(-1).text,
    /** The Changes view, as `path +added -removed`. */
    async changes() {
      const history = historyOf(agent.chat.events);
      const files = [...unreviewedEdits(history).keys()];
      const changes = await Promise.all(files.map((file) => changeOf(agent.chat, history, file)));
      return changes
        .filter(Boolean)
        .map(
          ({ path, revert }) =>
            `${path} ${revert.blocked ?? `+${revert.counts.removed} -${revert.counts.added}`}`,
        );
    },
  });
}

/** Every file and link under `folder` but for git's own, with its mode and its bytes or target. */
export function pictureOf(folder) {
  const picture = {};
  function add(name) {
    const file = join(folder, name);
    const stats = lstatSync(file);
    if (stats.isSymbolicLink()) picture[name] = `link to ${readlinkSync(file)}`;
    else if (stats.isFile())
      picture[name] = `${(stats.mode & 0o777).toString(8)} ${readFileSync(file, "latin1")}`;
    else for (const inner of readdirSync(file)) if (inner !== ".git") add(join(name, inner));
  }
  add("");
  return picture;
}
