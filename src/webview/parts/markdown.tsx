import MarkdownIt from "markdown-it";
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";

// A model's text stays text: no HTML, no images to fetch, and no link that runs a command.
const markdown = new MarkdownIt({ html: false }).disable("image");
markdown.validateLink = (url) => /^https?:\/\//i.test(url);

export function Markdown({ text }: { text: string }): VNode {
  const html = useMemo(() => markdown.render(text), [text]);
  return <div class="markdown" dangerouslySetInnerHTML={{ __html: html }} />;
}
