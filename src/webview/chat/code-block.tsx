import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { visible } from "../../text/visible";
import { Icon } from "../parts/icon";
import "./code-block.css";
import { CopyButton } from "./copy-button";
import { highlight, partToHighlight } from "./highlight";
import { post } from "./post";

interface Props {
  code: string;
  language: string;
  isGrowing: boolean;
}

export function CodeBlock({ code, language, isGrowing }: Props): VNode {
  const shown = visible(code);
  const start = partToHighlight(shown, isGrowing);
  const html = useMemo(() => highlight(start, language), [start, language]);
  return (
    <div class="code-block">
      <div class="code-bar">
        <span class="clip muted">{language}</span>
        <CopyButton label="Copy code" text={code} />
        <button
          class="quiet"
          aria-label="Insert at the cursor"
          title="Insert at the cursor"
          onClick={() => post({ type: "insertCode", text: code })}
        >
          <Icon name="insert" />
        </button>
      </div>
      <pre tabIndex={0}>
        <code>
          {html && <span dangerouslySetInnerHTML={{ __html: html }} />}
          {html ? shown.slice(start.length) : shown}
        </code>
      </pre>
    </div>
  );
}
