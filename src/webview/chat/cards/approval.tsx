import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { t } from "../../../text/l10n";
import { readable, visible } from "../../../text/quote";
import type { Access, Concern, Consultation } from "../../../transcript/access";
import type { EventOf } from "../../../transcript/events";
import { post } from "../host";
import { isSubmit } from "../keys";
import { Arguments } from "./arguments";
import { type Asker, AskFrame } from "./ask-frame";
import { Diff } from "./diff";
import { ReadToEnd } from "./read-to-end";
import { useNote } from "./use-note";

type Request = Exclude<Access, Consultation>;

/** A longer one loses the middle of its path, or it could push the rest out of view. */
const MAX_QUESTION_LENGTH = 160;

function questionFor(access: Request): string {
  switch (access.effect) {
    case "read":
      return t("Read {0}?", visible(access.path));
    case "write":
      return t("Change {0}?", visible(access.path));
    case "connect":
      return t("Let this chat's commands reach {0}?", visible(access.name));
    case "secret":
      return t("Let this chat's commands read {0}?", visible(access.name));
    case "run":
      if (access.unsandboxed)
        return t(
          "Run this command outside the sandbox, in {0}?",
          visible(access.cwd === "." ? t("the workspace") : access.cwd),
        );
      return access.cwd === "." ? t("Run this command?") : t("Run this command in {0}?", visible(access.cwd));
    case "fetch":
      return t("Fetch a page from {0}?", visible(access.host));
    case "count":
      return t("Make this call?");
    case "remember":
      return t("Remember this for the rest of the chat?");
    case "mcp":
      return t("Call {0} on the MCP server {1}?", visible(access.tool), access.server);
  }
}

interface Props {
  ask: EventOf<"ask">;
  access: Request;
  asker: Asker;
}

export function Approval({ ask, access, asker }: Props): VNode {
  const { seq: askSeq, why, concerns = [], prefixes, offersAuto } = ask;
  const lasts =
    access.effect === "connect" ||
    access.effect === "secret" ||
    (access.effect === "fetch" && !access.isPrivate);
  const hasPrefix = access.effect === "run" || access.effect === "write";
  const note = useNote();
  const [isEditing, setEditing] = useState(false);
  const subject = subjectOf(ask);
  const [isRead, setRead] = useState(!subject);
  function allow(remember?: string[], usesAuto?: true): void {
    note.passOn();
    post({ type: "answer", askSeq, allowed: true, remember, usesAuto });
  }
  const reject = (): void =>
    post({ type: "answer", askSeq, allowed: false, reason: note.take() || undefined });

  const question = questionFor(access);
  return (
    <AskFrame {...asker} label={question}>
      <strong role="alert" title={question}>
        {question.length > MAX_QUESTION_LENGTH
          ? `${question.slice(0, MAX_QUESTION_LENGTH / 2)}…${question.slice(-MAX_QUESTION_LENGTH / 2)}`
          : question}
      </strong>
      {why && (
        <span class="why warning" tabIndex={0}>
          {readable(why)}
        </span>
      )}
      {access.effect === "secret" && (
        <span class="muted">{t("It may hold secrets. A command tried to read it, and got a stand-in.")}</span>
      )}
      {access.effect === "fetch" && access.from && (
        <span class="why muted" tabIndex={0}>
          {t("Redirected from {0}", visible(access.from))}
        </span>
      )}
      {access.effect === "write" && <Diff diff={access.diff || t("(an empty file)")} />}
      {access.effect === "mcp" && !subject && <span class="muted">{t("It has no arguments.")}</span>}
      {subject && (
        <ReadToEnd start={subject.start} onRead={() => setRead(true)}>
          {subject.whole}
        </ReadToEnd>
      )}
      {access.effect === "run" && concerns.length > 0 && (
        <ul class="concerns" tabIndex={0}>
          {concerns.map(({ start, end, why }) => (
            <li>
              {concerns.length > 1 && <code class="clip">{visible(access.command.slice(start, end))}</code>}
              <span class="muted">{readable(why)}</span>
            </li>
          ))}
        </ul>
      )}
      {isEditing && prefixes ? (
        <Always
          label={
            access.effect === "run"
              ? t("In this workspace, always allow commands that start with")
              : t("In this workspace, always allow changes in")
          }
          suggested={prefixes}
          onAllow={allow}
          onBack={() => setEditing(false)}
        />
      ) : (
        <div class="buttons">
          <button
            class="primary"
            title={
              isRead
                ? lasts
                  ? t("Allow it for this chat")
                  : t("Allow it this once")
                : t("Scroll to its end first")
            }
            disabled={!isRead}
            onClick={() => allow()}
          >
            {t("Approve")}
          </button>
          {prefixes && !hasPrefix && (
            <button
              title={
                access.effect === "mcp"
                  ? t("Allow this tool in this workspace, with any arguments")
                  : t("Allow it in every chat of this workspace")
              }
              disabled={!isRead}
              onClick={() => allow(prefixes)}
            >
              {t("Always Allow")}
            </button>
          )}
          {prefixes && hasPrefix && (
            <button
              title={t("Allow the like of it in this workspace")}
              disabled={!isRead}
              onClick={() => setEditing(true)}
            >
              {t("Always…")}
            </button>
          )}
          <button onClick={reject}>{t("Reject")}</button>
          {offersAuto && (
            <button
              title={t(
                "Approve this, and switch to the mode auto: edits go ahead, and commands run inside a sandbox",
              )}
              disabled={!isRead}
              onClick={() => allow(undefined, true)}
            >
              {t("Use Auto Mode")}
            </button>
          )}
          <input
            aria-label={t("Note, or reason for rejecting")}
            placeholder={t("Note for the model (Enter rejects)")}
            {...note.field}
            onKeyDown={(event) => isSubmit(event) && reject()}
          />
        </div>
      )}
    </AskFrame>
  );
}

/** What cannot be undone, and so is read whole. An edit can be, and its file's name is in the question. */
function subjectOf({ access, concerns = [] }: EventOf<"ask">): { start: string; whole: VNode } | undefined {
  if (access.effect === "run")
    return { start: access.command, whole: markedCommand(access.command, concerns) };
  if (access.effect === "fetch") return { start: access.url, whole: <pre>{visible(access.url)}</pre> };
  if (access.effect === "remember") return { start: access.text, whole: <pre>{visible(access.text)}</pre> };
  if (access.effect !== "mcp" || access.input === "{}") return undefined;
  return { start: readable(access.input).slice(1), whole: argumentsOf(access.input) };
}

function argumentsOf(json: string): VNode {
  try {
    return <Arguments input={JSON.parse(json) as object} />;
  } catch {
    // Hiding a secret in it may have broken it.
    return <pre>{readable(json)}</pre>;
  }
}

/** The line, with the parts that need approval marked. */
function markedCommand(command: string, concerns: Concern[]): VNode {
  const parts = concerns.filter(({ start, end }) => end - start < command.length);
  const cuts = [...new Set([0, ...parts.flatMap(({ start, end }) => [start, end])])].sort((a, b) => a - b);
  return (
    <pre>
      {cuts.map((cut, index) => {
        const text = visible(command.slice(cut, cuts[index + 1]));
        return parts.some(({ start, end }) => start <= cut && cut < end) ? <mark>{text}</mark> : text;
      })}
    </pre>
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
  useEffect(() => box.current?.querySelector("input")?.focus(), []);
  const isEmpty = prefixes.every((prefix) => !prefix.trim());
  function onKeyDown(event: KeyboardEvent): void {
    // The Enter that pressed "Always…" may still be held down.
    if (isSubmit(event) && !event.repeat && !isEmpty) onAllow(prefixes);
  }
  return (
    <>
      <span>{label}</span>
      <div class="always" ref={box}>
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
      </div>
      <div class="buttons">
        <button class="primary" disabled={isEmpty} onClick={() => onAllow(prefixes)}>
          {t("Always Allow")}
        </button>
        <button onClick={onBack}>{t("Back")}</button>
      </div>
    </>
  );
}
