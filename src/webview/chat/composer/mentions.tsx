import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { t } from "../../../text/l10n";
import { visible } from "../../../text/quote";
import { Icon } from "../../parts/icon";
import { post, useMessage } from "../host";
import { ICONS } from "./chips";
import { mentionAt } from "./content";
import type { Completion } from "./menu";
import type { MentionOffer, MentionOption } from "./protocol";

/** Completes the `@word` at the caret. The name stays in the sentence, and the thing itself is attached. */
export function useMentions(
  text: string,
  caret: number,
  setText: (text: string, caret: number) => void,
): Completion | undefined {
  const typed = mentionAt(text, caret);
  const [offer, setOffer] = useState<MentionOffer>();
  const wasOpen = useRef(false);
  useMessage("mentionOffer", (message) => wasOpen.current && setOffer(message));
  useLayoutEffect(() => {
    if (typed) post({ type: "findMentions", query: typed.query, isNew: !wasOpen.current });
    else setOffer(undefined);
    wasOpen.current = !!typed;
  }, [typed?.query]);
  if (!typed) return undefined;

  const { start, query } = typed;
  function accept(option: MentionOption): void {
    const head = `${text.slice(0, start)}@${option.label} `;
    setText(head + text.slice(caret).replace(/^ /, ""), head.length);
    post({ type: "attach", option });
  }
  const options = (offer?.options ?? []).map((option) => ({
    key: `${option.kind} ${option.path}`,
    title: visible(option.label),
    view: <OptionView option={option} />,
    accept: () => accept(option),
  }));
  const isSearching = !!offer?.isSearching && options.length === 0;
  return {
    label: t("Attach"),
    options,
    summary: t("Matches: {0}. Up and Down choose, Tab attaches.", options.length),
    footer: isSearching ? t("Looking for files…") : undefined,
    isPending: offer?.query !== query || isSearching,
  };
}

function OptionView({ option: { kind, label, detail } }: { option: MentionOption }): VNode {
  const cut = label.lastIndexOf("/");
  return (
    <div class="mention-option">
      <Icon name={ICONS[kind]} />
      <span class="clip">{visible(label.slice(cut + 1) + (kind === "folder" ? "/" : ""))}</span>{" "}
      <span class="option-detail clip">{visible(detail ?? label.slice(0, Math.max(cut, 0)))}</span>
    </div>
  );
}
