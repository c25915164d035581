import type { ComponentChildren, VNode } from "preact";
import { parseFileRef } from "../../../text/file-refs";
import { Markdown, type MarkdownParts } from "../../parts/markdown";
import { CodeBlock } from "./code-block";
import { FileLink, withFileLinks } from "./file-link";

function linked(target: string, label: ComponentChildren): ComponentChildren {
  const ref = parseFileRef(target);
  return ref ? <FileLink to={ref}>{label}</FileLink> : label;
}

const PARTS: MarkdownParts = {
  text: withFileLinks,
  inlineCode: (code) => linked(code, <code>{code}</code>),
  codeBlock: (code, language, isGrowing) => <CodeBlock {...{ code, language, isGrowing }} />,
  fileLink: linked,
};

export function ReplyText(props: { text: string; isStreaming: boolean }): VNode {
  return <Markdown {...props} parts={PARTS} />;
}
