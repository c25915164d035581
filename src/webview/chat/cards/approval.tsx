import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { t } from "../../../text/l10n";
import { visible } from "../../../text/visible";
import type { Access, Approval as Answer, Concern } from "../../../transcript/access";
import type { EventOf } from "../../../transcript/events";
import { post } from "../host";
import { isSubmit } from "../keys";
import "./approval.css";
import { Diff } from "./diff";

function questionFor(access: Access): string {
  switch (access.effect) {
    case "read":
      return t("Read {0}?", visible(access.path));
    case "write":
      return t("Change {0}?", visible(access.path));
    case "run":
      return access.cwd === "." ? t("Run this command?") : t("Run this command in {0}?", visible(access.cwd));
    case "count":
      return t("Make this call?");
    case "remember":
      return t("Remember this for the rest of the chat?");
    case "mcp":
      return t("Call {0} on the MCP server {1}?", visible(access.tool), access.server);
  }
}

export function Approval({ ask }: { ask: EventOf<"ask"> }): VNode {
  const { seq: askSeq, access, why, concerns = [], prefixes } = ask;
  const [reason, setReason] = useState("");
  const [isEditing, setEditing] = useState(false);
  const answer = (given: Answer): void => post({ type: "answer", askSeq, ...given });
  const reject = (): void => answer({ allowed: false, reason: reason.trim() || undefined });
  const question = questionFor(access);
  return (
    <div class="approval" role="group" aria-label={question}>
      <strong role="alert">{question}</strong>
      {why && <span class="warning">{why}</span>}
      {access.effect === "write" && <Diff diff={access.diff || t("(an empty file)")} />}
      {access.effect === "run" && <Command command={access.command} concerns={concerns} />}
      {access.effect === "remember" && <pre class="output command">{visible(access.text)}</pre>}
      {access.effect === "mcp" && <McpInput json={access.input} />}
      {isEditing && prefixes ? (
        <Always
          label={
            access.effect === "run"
              ? t("In this workspace, always allow commands that start with")
              : t("In this workspace, always allow changes in")
          }
          suggested={prefixes}
          onAllow={(remember) => answer({ allowed: true, remember })}
          onBack={() => setEditing(false)}
        />
      ) : (
        <div class="buttons">
          <button class="primary" title={t("Allow it this once")} onClick={() => answer({ allowed: true })}>
            {t("Approve")}
          </button>
          {prefixes && access.effect === "mcp" && (
            <button
              title={t("Allow this tool in this workspace, with any arguments")}
              onClick={() => answer({ allowed: true, remember: prefixes })}
            >
              {t("Always Allow")}
            </button>
          )}
          {prefixes && access.effect !== "mcp" && (
            <button title={t("Allow the like of it in this workspace")} onClick={() => setEditing(true)}>
              {t("Always…")}
            </button>
          )}
          <button onClick={reject}>{t("Reject")}</button>
          <input
            aria-label={t("Reason for rejecting")}
            placeholder={t("Why not? (optional)")}
            value={reason}
            onInput={(event) => setReason(event.currentTarget.value)}
            onKeyDown={(event) => isSubmit(event) && reject()}
          />
        </div>
      )}
    </div>
  );
}

/** Whole, and as JSON: in plain text, a line of one value could pass for another argument. */
function McpInput({ json }: { json: string }): VNode {
  return json === "{}" ? (
    <span class="muted">{t("It has no arguments.")}</span>
  ) : (
    <pre class="output command">{visible(json)}</pre>
  );
}

/** The line with the parts that need approval marked, and below it the reason for each. */
function Command({ command, concerns }: { command: string; concerns: Concern[] }): VNode {
  const parts = concerns.filter(({ start, end }) => end - start < command.length);
  const cuts = [...new Set([0, ...parts.flatMap(({ start, end }) => [start, end])])].sort((a, b) => a - b);
  return (
    <>
      <pre class="output command">
        {cuts.map((cut, index) => {
          const text = visible(command.slice(cut, cuts[index + 1]));
          return parts.some(({ start, end }) => start <= cut && cut < end) ? <mark>{text}</mark> : text;
        })}
      </pre>
      <ul class="concerns">
        {concerns.map(({ start, end, why }) => (
          <li>
            {concerns.length > 1 && <code class="clip">{visible(command.slice(start, end))}</code>}
            <span class="muted">{why}</span>
          </li>
        ))}
      </ul>
    </>
  );
}

interface AlwaysProps {
  label: string;
  suggested: string[];
  onAllow: (prefixes: string[]) => void;
  onBack: () => void;
}

function Always({ label, suggested, onAllow, onBack }: AlwaysProps): VNode {
  const [prefixes, setPrefixes] = useState(suggested.map(visible));
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => {
    box.current?.querySelector("input")?.focus();
    box.current?.scrollIntoView({ block: "nearest" });
  }, []);
  const isEmpty = prefixes.every((prefix) => !prefix.trim());
  function onKeyDown(event: KeyboardEvent): void {
    // The Enter that pressed "Always…" may still be held down.
    if (isSubmit(event) && !event.repeat && !isEmpty) onAllow(prefixes);
  }
  return (
    <div class="always" ref={box}>
      <span>{label}</span>
      {prefixes.map((prefix, index) => (
        <input
          class="mono"
          aria-label={t("Prefix to allow")}
          spellcheck={false}
          value={prefix}
          onInput={(event) => setPrefixes(prefixes.with(index, event.currentTarget.value))}
          onKeyDown={onKeyDown}
        />
      ))}
      <div class="buttons">
        <button class="primary" disabled={isEmpty} onClick={() => onAllow(prefixes)}>
          {t("Always Allow")}
        </button>
        <button onClick={onBack}>{t("Back")}</button>
      </div>
    </div>
  );
}
