import MarkdownIt, { type Token } from "markdown-it";
import { parseFileRef } from "../../text/file-refs";

export const isWebLink = (url: string): boolean => /^https?:\/\//i.test(url);

// A model's text stays text: no HTML, no images to fetch, and no link that runs a command.
const markdown = new MarkdownIt({ html: false, linkify: true }).disable("image");
markdown.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
markdown.validateLink = (url) => isWebLink(url) || parseFileRef(linkTarget(url)) !== undefined;

/** A link's address without its percent signs. */
export const linkTarget = (href: string): string => markdown.normalizeLinkText(href);

/** The tokens of each paragraph, list, table or other block at the top level. */
export function parseBlocks(text: string): Token[][] {
  const blocks: Token[][] = [];
  for (const token of markdown.parse(text, {})) {
    if (token.level === 0 && token.nesting >= 0) blocks.push([]);
    blocks.at(-1)?.push(token);
  }
  return blocks;
}

/**
 * A parser for text that grows. The blocks that nothing later can change are parsed once, and are the same
 * objects from then on. It misses a link that is defined in another block, so the whole text needs `parseBlocks`.
 */
export function createStreamParser(): (text: string) => Token[][] {
  let settled: Token[][] = [];
  let settledText = "";
  return (text) => {
    if (!text.startsWith(settledText)) [settled, settledText] = [[], ""];
    const tail = text.slice(settledText.length);
    const blocks = parseBlocks(tail);
    const all = [...settled, ...blocks];
    const lineEnds = Array.from(tail.matchAll(/\r?\n|\r(?!$)/g), (end) => end.index + end[0].length);
    const lineOf = (block?: Token[]): number => block?.[0]?.map?.[0] ?? 0;
    // Its second line can still make a block a table, or join it to the block before.
    const sure = blocks.findLastIndex((block) => lineOf(block) + 2 <= lineEnds.length);
    if (sure > 0) {
      settled = all.slice(0, settled.length + sure);
      settledText += tail.slice(0, lineEnds[lineOf(blocks[sure]) - 1]);
    }
    return all;
  };
}
