import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { t } from "../../../text/l10n";
import { visible } from "../../../text/quote";
import { post, useMessage } from "../host";
import { EDITOR_COMMANDS } from "./content";
import type { Completion } from "./menu";
import type { EditorCommand, SlashCommand } from "./protocol";
import { matchCommands } from "./slash-matches";

const MAX_SHOWN = 50;

export interface Slash {
  completion?: Completion;
  /** What the command that has been chosen takes. */
  usage?: VNode;
  /** Set if the text is a command of the editor's, and not a message. */
  editorCommand?: EditorCommand;
}

/** Completes `/name` at the start of `text`. */
export function useSlash(text: string, setText: (text: string) => void): Slash {
  const [start = "", typed, space] = /^\s*\/([^\s/]*)(\s|$)/.exec(text) ?? [];
  const offered = useCommands(typed !== undefined);
  if (typed === undefined) return {};
  const own = EDITOR_COMMANDS.filter(({ name }) => !offered.some((each) => each.name.toLowerCase() === name));
  const commands: SlashCommand[] = [...offered, ...own];
  const named = own.find(({ name }) => name === typed.toLowerCase());
  const editorCommand = named && { name: named.name, given: text.slice(start.length).trim() };
  if (space) {
    const chosen = offered.find(({ name }) => name === typed);
    return { editorCommand, usage: chosen && <Usage command={chosen} /> };
  }

  const matches = matchCommands(commands, typed);
  const options = matches.slice(0, MAX_SHOWN).map((command) => ({
    key: command.name,
    title: visible(command.description),
    isComplete: command.name === typed,
    accept: () => setText(`/${command.name} `),
    view: (
      <>
        <Usage command={command} />
        <div class="option-detail clip">{visible(command.description)}</div>
      </>
    ),
  }));
  const more = matches.length - options.length;
  return {
    editorCommand,
    completion: {
      label: t("Commands"),
      options,
      summary: t("Commands: {0}. Up and Down choose, Tab completes.", matches.length),
      footer: more > 0 ? t("{0} more. Keep typing.", more) : undefined,
    },
  };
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
  useMessage("slashOffer", ({ commands }) => setOffered(commands));
  // Asked when the page loads, so that the list opens at once, and again when it does, so that it is fresh.
  const request = (): void => post({ type: "slashRequest" });
  useEffect(request, []);
  useEffect(() => (isWanted ? request() : undefined), [isWanted]);
  return offered;
}
