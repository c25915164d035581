import type { VNode } from "preact";
import { useCallback, useEffect, useLayoutEffect, useState } from "preact/hooks";
import { plural } from "../../text/plural";
import { visible } from "../../text/visible";
import { editor, useMessages } from "../parts/host";
import { isSubmit } from "./post";
import { matchCommands } from "./slash-matches";
import "./slash-menu.css";
import type { SlashCommand, SlashOffer, SlashRequest } from "./slash-protocol";

const MAX_SHOWN = 50;
const LIST_ID = "slash-list";
const HINT_ID = "slash-hint";
const optionId = (index: number): string => `slash-option-${index}`;

export interface SlashMenu {
  /** Goes above the text box. */
  view: VNode;
  /** Ties the text box to the list for a screen reader. */
  boxAttributes: Record<string, string | undefined>;
  /** Whether the key was the menu's. */
  handleKey(event: KeyboardEvent): boolean;
}

/** Completes `/name` at the start of `text`, and then shows what arguments it takes. */
export function useSlashMenu(text: string, setText: (text: string) => void): SlashMenu {
  const [, typed, space] = /^\s*\/([^\s/]*)(\s|$)/.exec(text) ?? [];
  const commands = useCommands(typed !== undefined);
  const [cursor, setCursor] = useState({ index: 0, isDismissed: false });
  useLayoutEffect(() => setCursor({ index: 0, isDismissed: false }), [text]);

  const matches = typed === undefined || space || cursor.isDismissed ? [] : matchCommands(commands, typed);
  const shown = matches.slice(0, MAX_SHOWN);
  const index = Math.min(cursor.index, shown.length - 1);
  const active = shown[index];
  const chosen = space ? commands.find(({ name }) => name === typed) : undefined;
  useLayoutEffect(() => {
    document.getElementById(optionId(index))?.scrollIntoView({ block: "nearest" });
  }, [index, typed]);

  const accept = ({ name }: SlashCommand): void => setText(`/${name} `);

  function handleKey(event: KeyboardEvent): boolean {
    // An input method uses the same keys to choose among its own candidates.
    if (!active || event.isComposing || event.keyCode === 229) return false;
    if (event.shiftKey || event.ctrlKey || event.altKey || event.metaKey) return false;
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      const step = event.key === "ArrowDown" ? 1 : shown.length - 1;
      setCursor({ index: (index + step) % shown.length, isDismissed: false });
    } else if (event.key === "Escape") setCursor({ index: 0, isDismissed: true });
    // Enter after a name typed in full sends it.
    else if (event.key === "Tab" || (isSubmit(event) && active.name !== typed)) accept(active);
    else return false;
    event.preventDefault();
    event.stopPropagation();
    return true;
  }

  const view = (
    <>
      {active && (
        // A click must leave the focus in the text box.
        <div class="slash-menu" onMouseDown={(event) => event.preventDefault()}>
          <ul id={LIST_ID} role="listbox" aria-label="Commands" tabIndex={-1}>
            {shown.map((command, at) => (
              <li
                key={command.name}
                id={optionId(at)}
                role="option"
                aria-selected={at === index}
                title={visible(command.description)}
                onClick={() => accept(command)}
              >
                <Usage command={command} />
                <div class="slash-description clip">{visible(command.description)}</div>
              </li>
            ))}
          </ul>
          {matches.length > shown.length && (
            <div class="slash-more muted">{matches.length - shown.length} more. Keep typing.</div>
          )}
        </div>
      )}
      <div class="slash-count" aria-live="polite">
        {active && `${plural(matches.length, "command")}. Up and Down choose, Tab completes.`}
      </div>
      <div id={HINT_ID} class="slash-hint" aria-live="polite">
        {chosen && <Usage command={chosen} />}
      </div>
    </>
  );
  const boxAttributes = {
    "aria-autocomplete": "list",
    "aria-controls": active && LIST_ID,
    "aria-activedescendant": active && optionId(index),
    "aria-describedby": chosen && HINT_ID,
  };
  return { view, boxAttributes, handleKey };
}

function Usage({ command: { name, argumentHint } }: { command: SlashCommand }): VNode {
  return (
    <div class="clip">
      <b>/{visible(name)}</b> <span class="slash-arguments">{visible(argumentHint ?? "")}</span>
    </div>
  );
}

function useCommands(isWanted: boolean): SlashCommand[] {
  const [offered, setOffered] = useState<SlashCommand[]>([]);
  useMessages(
    useCallback((message: SlashOffer) => {
      if (message.type === "slashOffer") setOffered(message.commands);
    }, []),
  );
  // Asked when the page loads, so that the list opens at once, and again when it does, so that it is fresh.
  const request = (): void => editor.postMessage({ type: "slashRequest" } satisfies SlashRequest);
  useEffect(request, []);
  useEffect(() => (isWanted ? request() : undefined), [isWanted]);
  return isWanted ? offered : [];
}
