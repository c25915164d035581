import type { VNode } from "preact";
import { useContext, useState } from "preact/hooks";
import {
  checkTitle,
  filesSummary,
  type Piece,
  type ReceiptLine,
  receiptLines,
  verdictName,
} from "../../../block/receipt";
import { receiptAsMarkdown } from "../../../block/receipt-text";
import { t } from "../../../text/l10n";
import { visible } from "../../../text/quote";
import type { Receipt } from "../../../transcript/proof";
import { Icon, IconButton } from "../../parts/icon";
import { post } from "../host";
import { InRecording } from "../recording";
import { FileLink } from "../reply/file-link";
import { VERDICT_LOOKS } from "../verdict-looks";
import "./receipt.css";

interface Props {
  receipt: Receipt;
  outputs?: (string | undefined)[];
  /** It is the latest, and no task is running. */
  canRun?: boolean;
}

export function ReceiptCard({ receipt, outputs = [], canRun }: Props): VNode {
  const [showsFiles, setShowsFiles] = useState(false);
  const { verdict, files, fileCount, missing } = receipt;
  const commands = [...new Set(missing.flatMap(({ command, offered }) => (offered ? command : [])))];
  const copy = (): void => post({ type: "copyText", text: receiptAsMarkdown(receipt) });
  return (
    <section class={`receipt receipt-${VERDICT_LOOKS[verdict].tone}`} aria-label={t("Receipt")}>
      <header>
        <Icon {...VERDICT_LOOKS[verdict]} />
        <strong>{verdictName(verdict)}</strong>
        {fileCount > 0 ? (
          <button class="link" aria-expanded={showsFiles} onClick={() => setShowsFiles(!showsFiles)}>
            {filesSummary(receipt)}
          </button>
        ) : (
          <span class="muted">{filesSummary(receipt)}</span>
        )}
        <IconButton icon="copy" class="quiet" label={t("Copy as Markdown")} onClick={copy} />
      </header>
      {showsFiles &&
        files.map(({ path, added, removed }) => (
          <div>
            <Change path={path} />{" "}
            {added !== undefined && <span class="muted">{`+${added} −${removed}`}</span>}
          </div>
        ))}
      {receiptLines(receipt).map((line, index) => (
        <Line line={line} receipt={receipt} output={outputs[index]} />
      ))}
      {canRun && commands.length > 0 && (
        <button class="receipt-run" onClick={() => post({ type: "prove", commands })}>
          {t("Run {0}", visible(commands.join("; ")))}
        </button>
      )}
    </section>
  );
}

/** The lines of the checks come first, in the order of their outputs. */
function Line({
  line: { label, pieces, tone },
  receipt,
  output,
}: {
  line: ReceiptLine;
  receipt: Receipt;
  output?: string;
}): VNode {
  const [isOpen, setOpen] = useState(false);
  const title =
    typeof label === "string" ? undefined : <bdi class="mono">{visible(checkTitle(label.check))}</bdi>;
  return (
    <div>
      {title && output ? (
        <button class="link" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          {title}
        </button>
      ) : (
        (title ?? <span class={tone ?? "muted"}>{label}</span>)
      )}{" "}
      <span class={title && tone}>{pieces.map((piece) => show(piece, receipt))}</span>
      {isOpen && (
        <pre class="output" tabIndex={0}>
          {output}
        </pre>
      )}
    </div>
  );
}

function show(piece: Piece, { places, files }: Receipt): VNode | string {
  if (typeof piece === "string") return visible(piece);
  if ("command" in piece) return <bdi class="mono">{visible(piece.command)}</bdi>;
  if ("file" in piece)
    return files.some(({ path }) => path === piece.file) ? <Change path={piece.file} /> : visible(piece.file);
  const place = places.find(({ name }) => name === piece.test);
  const name = <bdi>{`“${visible(piece.test)}”`}</bdi>;
  return place ? <FileLink to={{ path: place.path, line: place.line }}>{name}</FileLink> : name;
}

function Change({ path }: { path: string }): VNode {
  if (useContext(InRecording)) return <bdi>{visible(path)}</bdi>;
  return (
    <button class="link" onClick={() => post({ type: "openChange", path })}>
      <bdi>{visible(path)}</bdi>
    </button>
  );
}
