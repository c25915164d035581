import type { VNode } from "preact";
import { t } from "../../../text/l10n";
import { visible } from "../../../text/quote";
import { IconButton } from "../../parts/icon";
import { useKeptSelection } from "../../parts/use-kept-selection";
import { post } from "../host";
import "./code-block.css";
import { CopyButton } from "./copy-button";
import { partToHighlight } from "./part-to-highlight";
import { useColours } from "./use-colours";

interface Props {
  code: string;
  language: string;
  isGrowing: boolean;
}

export function CodeBlock({ code, language, isGrowing }: Props): VNode {
  const shown = visible(code);
  const start = useColours(partToHighlight(shown, isGrowing), language);
  return (
    <div class="code-block" ref={useKeptSelection()}>
      <div class="code-bar">
        <span class="clip muted">{language}</span>
        <CopyButton label={t("Copy code")} text={code} />
        <IconButton
          icon="insert"
          label={t("Insert at the cursor")}
          onClick={() => post({ type: "insertCode", text: code })}
        />
      </div>
      <pre tabIndex={0}>
        <code>
          {start?.pieces.map(({ html, lines }) => (
            <span style={{ "--lines": lines }} dangerouslySetInnerHTML={{ __html: html }} />
          ))}
          {shown.slice(start?.code.length)}
        </code>
      </pre>
    </div>
  );
}
