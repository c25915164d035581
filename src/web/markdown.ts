import { setImmediate as letOthersRun } from "node:timers/promises";
import type { ElementNode, TagOverride, TransformPlugin } from "@mdream/js";
import { streamHtmlToMarkdown } from "@mdream/js/core";

/** The editor waits while one piece is converted. */
const PIECE = 16_384;
const LEFT_OUT = ["script", "style", "template", "svg", "iframe", "nav", "select"];
/** Each level indents every line within it, so without a limit a small page could fill the memory. */
const INDENTING = ["blockquote", "ul", "ol", "li"];
const MAX_INDENTS = 16;

const ENTERING = 0;
/** The library repeats characters between pieces if its output begins with white space, so this comes first. */
const LEAD = "x";

const PLAIN_BLOCK: TagOverride = { enter: "", exit: "", spacing: [2, 2] };
const PLAIN_INLINE: TagOverride = { enter: "", exit: "", spacing: [0, 0], isInline: true };
/** The library would keep these as HTML. */
const tagOverrides = {
  ...Object.fromEntries(["dl", "dt", "dd", "details", "summary"].map((tag) => [tag, PLAIN_BLOCK])),
  ...Object.fromEntries(["u", "mark", "ins"].map((tag) => [tag, PLAIN_INLINE])),
};

/** Whether a tag, or a text, gives no Markdown. What a tag holds is judged by itself. */
type Skips = (node: ElementNode, isEntering: boolean) => boolean;

/** Converts piece by piece, so that Stop and the limits hold for any page. */
export async function toMarkdown(
  html: string,
  url: URL,
  maxLength: number,
  signal: AbortSignal,
): Promise<{ text: string; isCut: boolean }> {
  let [at, text] = [0, ""];
  const pieces = new ReadableStream<string>({
    start: (stream) => stream.enqueue(`<p>${LEAD}</p>`),
    async pull(stream) {
      await letOthersRun(undefined, { signal });
      if (at >= html.length || text.length > maxLength) stream.close();
      else stream.enqueue(html.slice(at, (at += PIECE)));
    },
  });
  const rules = [leaveOut(), limitIndents(), absoluteLinks(url, maxLength)];
  // One hook for all, as the library heeds only the last one's answer.
  const hooks: TransformPlugin[] = [
    {
      beforeNodeProcess: ({ type, node }) => ({
        skip: rules.some((skips) => skips(node as ElementNode, type === ENTERING)),
      }),
    },
  ];
  for await (const part of streamHtmlToMarkdown(pieces, { hooks, plugins: { tagOverrides } })) text += part;
  return { text: text.slice(LEAD.length, maxLength).trim(), isCut: text.length > maxLength };
}

/** The library's filter also drops what is hidden, which may be a tab of code, or all of a page until its script runs. */
function leaveOut(): Skips {
  const dropped = new WeakSet<object>();
  return (node) => {
    if (LEFT_OUT.includes(node.name) || (node.parent && dropped.has(node.parent))) dropped.add(node);
    return dropped.has(node);
  };
}

function limitIndents(): Skips {
  let depth = 0;
  return ({ name }, isEntering) => INDENTING.includes(name) && (isEntering ? ++depth : depth--) > MAX_INDENTS;
}

/** A link that leads to no other page, such as an anchor or an image in base64, leaves only its words. */
function absoluteLinks(page: URL, room: number): Skips {
  let base: string | undefined;
  const absolute = (link = "#"): string | undefined => {
    if (room < 0 || link.startsWith("#") || !URL.canParse(link, base ?? page.href)) return undefined;
    const { href } = new URL(link, base ?? page);
    if (!/^(https?|mailto):/.test(href)) return undefined;
    // Each link gets a copy of the base, which may be huge.
    room -= href.length;
    return href;
  };
  return ({ name, attributes }, isEntering) => {
    if (name === "base") base ??= absolute(attributes.href);
    if (name !== "a" && name !== "img") return false;
    const field = name === "a" ? "href" : "src";
    if (isEntering) attributes[field] = absolute(attributes[field]) ?? "";
    return !attributes[field];
  };
}
