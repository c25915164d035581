import { startAgent } from "./agent";
import { call, isSideRequest } from "./model-server";

export const WINDOW = 16_384;
export const RULE = "Do not publish without my approval.";

/** Forty files of about 3 KB, each with a word of its own. */
export const PAGES = Object.fromEntries(
  Array.from({ length: 40 }, (_, page) => [
    `page${page}.txt`,
    `marker${page}x\n${Array.from({ length: 60 }, (_, line) => `Line ${line} of this page holds some ordinary words.`).join("\n")}`,
  ]),
);

export const PICTURE = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAMAAAACCAIAAAASFvFNAAAAC0lEQVR4nGNgwAQAABQAAX3+Hu4AAAAASUVORK5CYII=",
  "base64",
);

export const readPage = (page) => call("read_file", { path: `page${page % 40}.txt` });
export const readPages = (count, first = 0) =>
  Array.from({ length: count }, (_, index) => readPage(first + index));

/** An agent in a small window, against a server that enforces it. Summaries get `notes`. */
export async function startSmall({
  files = {},
  settings = {},
  window = WINDOW,
  notes = "The pages were read.",
  ...rest
} = {}) {
  const agent = await startAgent({
    files: { ...PAGES, ...files },
    settings: { profile: { contextWindow: window }, ...settings },
    server: { window },
    ...rest,
  });
  agent.server.onSideRequest = notes;
  const turns = () => agent.server.requests.filter(({ body }) => !isSideRequest(body));
  return Object.assign(agent, {
    turns,
    /** The messages of the last turn's request, as JSON. */
    sent: () => JSON.stringify(turns().at(-1).body.messages),
    summaryRequests: () => agent.server.requests.filter(({ body }) => isSideRequest(body)),
    views: () => agent.events("epoch").flatMap(({ view }) => view ?? []),
  });
}

/** In tokens, as the strict server counts them. */
export const size = ({ raw }) => Buffer.byteLength(raw) / 3;
