import * as z from "zod";
import { quote } from "../text/quote";
import { estimateTokens, fitTokens } from "../text/tokens";
import { REACH } from "../transcript/private-keys";
import type { Keys } from "../transcript/secrets";
import { addressToFetch } from "../web/address";
import { WebError } from "../web/errors";
import type { WebPage } from "../web/page";
import type { Visit } from "../web/redirects";
import { createTimeLimit } from "../web/time-limit";
import { roomIn } from "./fit";
import { defineTool, type Processes, type ToolContext, ToolError } from "./tool";

const TIME_LIMIT_MS = 30_000;
const MAX_CHARACTERS = 30_000;
const ERROR_CHARACTERS = 300;
const KEPT_PAGES = 4;

/** Each chat's last pages, by the address that was asked for. An offset only holds for the text that it came from. */
const keptPages = new WeakMap<Processes, Map<string, WebPage>>();

export const webFetchTool = defineTool({
  name: "web_fetch",
  description: "Read a web page as Markdown. A long one says how to go on.",
  effect: "read",
  input: z.object({ url: z.string().min(1).max(4000), offset: z.int().min(0).optional() }),

  async run({ url: given, offset = 0 }, context) {
    try {
      const url = addressToFetch(given, context.keys);
      const kept = offset > 0 ? keptPages.get(context.processes)?.get(url.href) : undefined;
      if (kept) await context.permit({ effect: "count" });
      const page = kept ?? (await fetchWithLeave(url, context));
      keep(url, page, context.processes);
      if (offset > 0 && !kept) context.report.notes.push("fetched anew, so the text may have shifted");
      return showPart(page, url, offset, context);
    } catch (error) {
      if (!(error instanceof WebError)) throw error;
      if (error.isPassing) context.report.facts.lasting = "passing";
      throw new ToolError(error.kind, error.message, error.fix);
    }
  },
});

async function fetchWithLeave(start: URL, context: ToolContext): Promise<WebPage> {
  const { keys, signal } = context;
  let hasBegun = false;
  async function admit({ url, isPrivate, from }: Visit): Promise<void> {
    const shown = { url: keys.redact(url.href), host: url.host, from: from && keys.redact(from.href) };
    const access = { effect: "fetch", ...shown, isPrivate: isPrivate || undefined } as const;
    try {
      await (hasBegun ? context.permitMore(access) : context.permit(access));
      hasBegun = true;
    } catch (error) {
      if (!from || !(error instanceof ToolError)) throw error;
      throw new ToolError(
        error.kind,
        `It redirects to ${quote(shown.url, 200)}. ${error.message}`,
        error.fix,
      );
    }
  }
  const { fetchPage } = await import("../web/page");
  const journey = { admit, timed: createTimeLimit(TIME_LIMIT_MS, signal) };
  return fetchPage(start, journey, (text) => redactPart(text, 0, ERROR_CHARACTERS, keys));
}

function keep(url: URL, page: WebPage, chat: Processes): void {
  const others = [...(keptPages.get(chat) ?? [])].filter(([href]) => href !== url.href);
  keptPages.set(chat, new Map([...others.slice(1 - KEPT_PAGES), [url.href, page]]));
}

function showPart(page: WebPage, asked: URL, offset: number, { maxTokens, keys }: ToolContext): string {
  const { text, isCut } = page;
  if (offset > 0 && offset >= text.length)
    throw new ToolError(
      "invalid_input",
      `The page has only ${text.length} characters.`,
      "Use a smaller offset.",
    );
  const head =
    page.url === asked.href || offset > 0 ? "" : `[Redirected to ${quote(keys.redact(page.url), 200)}.]\n`;
  if (text === "") return `${head}[The page has no text. It may need JavaScript, which is not run.]`;
  const end = endOfPart(text, offset, roomIn(maxTokens - estimateTokens(head)));
  const footer = [
    (offset > 0 || end < text.length) && `Characters ${offset}-${end} of ${text.length}.`,
    end < text.length ? `Go on with offset ${end}.` : isCut && "The rest is past the limit of size.",
  ].filter(Boolean);
  const part = head + redactPart(text, offset, end, keys);
  return footer.length > 0 ? `${part.replace(/\n$/, "")}\n[${footer.join(" ")}]` : part;
}

/** At the end of a line, unless that would waste half of the room. */
function endOfPart(text: string, start: number, tokens: number): number {
  const fitting = fitTokens(text.slice(start, start + MAX_CHARACTERS), tokens);
  if (start + fitting.length === text.length) return text.length;
  const lines = fitting.lastIndexOf("\n") + 1;
  return start + (lines > fitting.length / 2 ? lines : fitting.replace(/[\ud800-\udbff]$/, "").length);
}

/** A secret may lie across either end. */
function redactPart(text: string, start: number, end: number, keys: Keys): string {
  const from = Math.max(start - REACH, 0);
  return keys.redact(text.slice(from, end + REACH), start - from, end - from);
}
