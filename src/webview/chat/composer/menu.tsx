import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { isComposing, isSubmit } from "../keys";
import "./menu.css";

const LIST_ID = "composer-options";
const optionId = (index: number): string => `composer-option-${index}`;

interface Option {
  key: string;
  view: VNode;
  title: string;
  accept(): void;
  /** There is nothing left to complete, so Enter sends. */
  isComplete?: boolean;
}

/** What one kind of completion offers for the text in the box. */
export interface Completion {
  /** Names the list. */
  label: string;
  options: Option[];
  /** For a screen reader. */
  summary: string;
  footer?: string;
  /** What the user means may not be among the options yet. */
  isPending?: boolean;
}

export interface Menu {
  /** Goes above the text box. */
  view: VNode;
  /** Ties the text box to the list for a screen reader. */
  boxAttributes: Record<string, string | undefined>;
  /** Whether the key was the menu's. */
  handleKey(event: KeyboardEvent): boolean;
}

export function useMenu(text: string, offered: Completion | undefined): Menu {
  const [cursor, setCursor] = useState<{ key?: string; isDismissed?: boolean }>({});
  useLayoutEffect(() => setCursor({}), [text]);
  const completion = cursor.isDismissed ? undefined : offered;
  const { options = [], footer, isPending } = completion ?? {};
  // By key, as the list may be refreshed under the user's choice.
  const index = Math.max(
    options.findIndex(({ key }) => key === cursor.key),
    0,
  );
  const active = options[index];
  useLayoutEffect(() => {
    document.getElementById(optionId(index))?.scrollIntoView({ block: "nearest" });
  }, [index, text]);

  function handleKey(event: KeyboardEvent): boolean {
    // An input method uses the same keys to choose among its own candidates.
    if (!(active || isPending) || isComposing(event)) return false;
    if (event.shiftKey || event.ctrlKey || event.altKey || event.metaKey) return false;
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      const step = event.key === "ArrowDown" ? 1 : options.length - 1;
      setCursor({ key: options[(index + step) % options.length]?.key });
    } else if (event.key === "Escape") setCursor({ isDismissed: true });
    else if (event.key !== "Tab" && (!isSubmit(event) || active?.isComplete)) return false;
    else if (!isPending) active?.accept();
    event.preventDefault();
    event.stopPropagation();
    return true;
  }

  const view = (
    <>
      {(active || footer) && (
        // A click must leave the focus in the text box.
        <div class="composer-menu" onMouseDown={(event) => event.preventDefault()}>
          {active && (
            <ul
              id={LIST_ID}
              role="listbox"
              aria-label={completion?.label}
              aria-busy={isPending}
              tabIndex={-1}
            >
              {options.map((option, at) => (
                <li
                  key={option.key}
                  id={optionId(at)}
                  role="option"
                  aria-selected={at === index}
                  title={option.title}
                  onClick={() => option.accept()}
                >
                  {option.view}
                </li>
              ))}
            </ul>
          )}
          {footer && <div class="menu-footer">{footer}</div>}
        </div>
      )}
      <div class="spoken" aria-live="polite">
        {active && completion?.summary}
      </div>
    </>
  );
  const boxAttributes = {
    "aria-autocomplete": "list",
    "aria-controls": active && LIST_ID,
    "aria-activedescendant": active && optionId(index),
  };
  return { view, boxAttributes, handleKey };
}
