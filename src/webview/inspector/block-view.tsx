import type { ComponentChild, VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { parseBlock } from "../../block/parse";
import { t, tParts } from "../../text/l10n";
import { readable } from "../../text/quote";
import { ChangedText } from "../parts/changed-text";
import { Icon } from "../parts/icon";
import type { Sources } from "../parts/panel-protocol";
import { SourceList } from "../parts/sources";
import { post } from "../parts/use-panel";
import type { TurnDetail } from "./protocol";

interface Props {
  detail: TurnDetail;
  sources?: Sources;
  onSelect: (turn: number) => void;
}

const PLACES: Record<TurnDetail["place"], string> = {
  own: t("It was the last message."),
  ahead: t("It was in your message, ahead of your words."),
  result: t("It was at the end of the last tool result, as this server takes no user message after one."),
  user: t("It was at the end of the last user message, as this server takes no two in a row."),
};

const BASES: Record<string, string> = {
  recounted: t("is recounted from the messages."),
  observed: t("is observed, and compared with the logged observation."),
  "checked when sent": t("was checked by an earlier Tally when it was sent, and is held by the hash."),
  "not understood": t("is not understood by the auditor."),
};

export function BlockView({ detail, sources, onSelect }: Props): VNode {
  const { turn, block, previousBlock, audit, strategy, strategyReason, place } = detail;
  const [chosen, setChosen] = useState<{ key: string; index: number }>();
  const [isCopied, setCopied] = useState(false);
  const [isExact, setExact] = useState(false);
  const shown = (text: string): string => (isExact ? text : readable(text));
  useEffect(() => setCopied(false), [turn]);
  const lines = block === undefined ? [] : parseBlock(block);
  const before = previousBlock === undefined ? undefined : parseBlock(previousBlock);
  const rows = lines.map(({ key, text }) => (key ? `${key}: ${text}` : text));
  const gone = before?.filter(({ key }) => !lines.some((line) => line.key === key)) ?? [];
  // The choice follows its key from turn to turn.
  const value =
    lines[chosen?.index ?? -1]?.key === chosen?.key
      ? (chosen?.index ?? -1)
      : lines.findIndex(({ key }) => key === chosen?.key);
  const checked = audit?.lines[value];

  function line(row: string, index: number): VNode {
    const { key = "", text = "" } = lines[index] ?? {};
    const old = before ? (before.find((each) => each.key === key)?.text ?? "") : text;
    const toggle = (): void => setChosen(index === value ? undefined : { key, index });
    const isWrong = audit && audit.lines[index]?.verdict !== "match";
    return (
      <span
        class={`line ${isWrong ? "wrong" : ""}`}
        role="button"
        tabIndex={0}
        aria-expanded={index === value}
        onClick={() => getSelection()?.isCollapsed !== false && toggle()}
        onKeyDown={(event) => {
          if (event.key !== "Enter" && event.key !== " ") return;
          event.preventDefault();
          toggle();
        }}
      >
        <span class="key">{shown(row.slice(0, row.length - text.length))}</span>
        <ChangedText text={shown(text)} other={shown(old)} />
        {"\n"}
      </span>
    );
  }

  const isWellFormed = block === ["<agent_status>", ...rows, "</agent_status>"].join("\n");
  return (
    <section aria-label={t("Status block")}>
      <div class="heading">
        <h3>{t("Status block")}</h3>
        {block && (
          <span class="muted hint">
            {before
              ? t("Changes since the turn before are marked. Click a line for its source.")
              : t("Click a line for its source.")}
          </span>
        )}
        {block && readable(block) !== block && (
          <label title={t("The model gets the names in quotation marks as JSON strings.")}>
            <input type="checkbox" checked={isExact} onChange={() => setExact(!isExact)} />
            {t("Exact text")}
          </label>
        )}
        {block && (
          <button
            onClick={() => {
              post({ type: "copy", turn });
              setCopied(true);
            }}
          >
            <Icon name={isCopied ? "check" : "copy"} />
            {t("Copy")}
          </button>
        )}
      </div>
      {block === undefined && <p>{t("This turn was sent with no status block.")}</p>}
      {block !== undefined && (
        <pre class="block">
          {isWellFormed
            ? [
                <span class="tag">{"<agent_status>\n"}</span>,
                rows.map(line),
                <span class="tag">{"</agent_status>"}</span>,
              ]
            : shown(block)}
        </pre>
      )}
      {gone.length > 0 && (
        <p class="muted">
          {t("Gone since the turn before: {0}.", gone.map(({ key }) => shown(key)).join(", "))}
        </p>
      )}
      {value !== -1 && (
        <div class="provenance">
          <p>
            <strong class="mono">{shown(lines[value]?.key ?? "")}</strong>{" "}
            <span class="muted">{checked ? BASES[checked.basis] : t("is still being recounted…")}</span>
          </p>
          {checked && checked.verdict !== "match" && (
            <pre class="warning">
              {t("The recount gives: {0}", shown(checked.recounted) || t("no such line"))}
            </pre>
          )}
          {checked && <SourceList turn={turn} value={value} sources={sources} onSelect={onSelect} />}
        </div>
      )}
      <p class="muted">
        {tParts<ComponentChild>(
          "Delivered by {0}. Reason: {1}.",
          <span class="badge">{strategy}</span>,
          strategyReason,
        )}{" "}
        {block && PLACES[place]}
      </p>
    </section>
  );
}
