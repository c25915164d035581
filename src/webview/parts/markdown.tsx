import type { Token } from "markdown-it";
import { type ComponentChildren, h, type VNode } from "preact";
import { useMemo } from "preact/hooks";
import { createStreamParser, isWebLink, linkTarget, parseBlocks } from "./markdown-blocks";
import { useKeptSelection } from "./use-kept-selection";

/** How a page draws the parts that it can do more with. */
export interface MarkdownParts {
  text(text: string): ComponentChildren;
  inlineCode(code: string): ComponentChildren;
  codeBlock(code: string, language: string, isGrowing: boolean): ComponentChildren;
  /** A link whose target is a path. */
  fileLink(target: string, label: ComponentChildren): ComponentChildren;
}

const PLAIN: MarkdownParts = {
  text: (text) => text,
  inlineCode: (code) => <code>{code}</code>,
  codeBlock: (code) => (
    <pre tabIndex={0}>
      <code>{code}</code>
    </pre>
  ),
  fileLink: (_, label) => label,
};

/** Emphasis can be nested deeply enough to overflow the stack. */
const MAX_DEPTH = 40;

interface Props {
  text: string;
  isStreaming?: boolean;
  parts?: MarkdownParts;
}

export function Markdown({ text, isStreaming = false, parts = PLAIN }: Props): VNode {
  const parse = useMemo(() => (isStreaming ? createStreamParser() : parseBlocks), [isStreaming]);
  const blocks = useMemo(() => parse(text), [parse, text]);
  return (
    <div class="markdown" ref={useKeptSelection()}>
      {blocks.map((tokens, index) => (
        <Block tokens={tokens} parts={parts} isGrowing={isStreaming && index === blocks.length - 1} />
      ))}
    </div>
  );
}

function Block({
  tokens,
  parts,
  isGrowing,
}: {
  tokens: Token[];
  parts: MarkdownParts;
  isGrowing: boolean;
}): VNode {
  return useMemo(() => <>{draw(tokens, parts, isGrowing)}</>, [tokens, parts, isGrowing]);
}

function draw(tokens: Token[], parts: MarkdownParts, isGrowing: boolean): ComponentChildren[] {
  const open: { opener: Token; siblings: ComponentChildren[] }[] = [];
  let children: ComponentChildren[] = [];
  let isInLink = false;
  for (const token of tokens.flatMap((each) => each.children ?? [each])) {
    if (token.hidden) continue;
    if (token.tag === "a") isInLink = token.nesting > 0;
    if (token.nesting === 0) {
      children.push(leaf(token, isInLink ? PLAIN : parts, isGrowing));
    } else if (token.nesting > 0) {
      open.push({ opener: token, siblings: children });
      if (open.length <= MAX_DEPTH) children = [];
    } else {
      const parent = open.pop();
      if (!parent || parent.siblings === children) continue;
      parent.siblings.push(element(parent.opener, children, parts));
      children = parent.siblings;
    }
  }
  return children;
}

function leaf({ type, content, info }: Token, parts: MarkdownParts, isGrowing: boolean): ComponentChildren {
  switch (type) {
    case "fence":
    case "code_block":
      return parts.codeBlock(content.replace(/\n$/, ""), /^[\w+#-]*/.exec(info.trim())?.[0] ?? "", isGrowing);
    case "code_inline":
      return parts.inlineCode(content);
    case "softbreak":
      return "\n";
    case "hardbreak":
      return <br />;
    case "hr":
      return <hr />;
    default:
      return parts.text(content);
  }
}

function element(opener: Token, children: ComponentChildren[], parts: MarkdownParts): ComponentChildren {
  const { href = "", start, style } = Object.fromEntries(opener.attrs ?? []);
  const url = String(href);
  if (opener.tag !== "a")
    return h(opener.tag, { start, style, tabIndex: opener.tag === "table" ? 0 : undefined }, children);
  return isWebLink(url) ? (
    <a href={url} title={url}>
      {children}
    </a>
  ) : (
    parts.fileLink(linkTarget(url), children)
  );
}
