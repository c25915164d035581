import { once } from "node:events";
import { createServer } from "node:http";
import { startAgent } from "./agent";
import { repositoryOf } from "./git";
import { onCleanup, scratchHome } from "./scratch";

export const NAMED = { ".gitconfig": "[user]\nname = T\nemail = t@example.com\n" };

/** The agent in the mode auto. Its questions are kept in `asked`, and `answer` replies to them. */
export async function startAuto(
  files = {},
  {
    answer = () => ({ allowed: false }),
    home = {},
    root = repositoryOf({ "a.txt": "a\n", ...files }),
    settings = {},
    host = {},
  } = {},
) {
  const [asked, warnings] = [[], []];
  scratchHome({ ...NAMED, ...home });
  const approve = async (ask) => (asked.push(ask), answer(ask));
  const agent = await startAgent({
    root,
    settings: { approval: "auto", ...settings },
    host: { approve, onWarning: (message) => warnings.push(message), ...host },
  });
  return Object.assign(agent, {
    asked,
    warnings,
    headers: () => agent.results().map((text) => text.split("\n")[0]),
  });
}

/** A server of the user's, outside the sandbox, at a loopback port or a socket's path. It counts its connections. */
export async function serverOutside(
  path = undefined,
  respond = (_, response) => response.end("from outside"),
) {
  const server = createServer(respond).on("connection", () => outside.connections++);
  await once(path ? server.listen(path) : server.listen(0, "127.0.0.1"), "listening");
  onCleanup(() => (server.closeAllConnections(), server.close()));
  const outside = { connections: 0, port: server.address().port, server };
  return outside;
}

/** A line that prints what a server answers, or the error's code. */
export const get = (options) =>
  `node -e 'require("http").get(${JSON.stringify(options)}, (r) => r.pipe(process.stdout)).on("error", (e) => { console.log(e.code); process.exitCode = 1; })'`;
