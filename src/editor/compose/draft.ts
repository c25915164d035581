import { createOutbox, type Outbox, type Unsent } from "../../agent/input/outbox";
import type { UserMessage } from "../../agent/input/user-message";
import { startOf } from "../../text/clip";
import { shortHash } from "../../text/hash";
import { readable } from "../../text/quote";
import { MAX_BYTES } from "../../tools/read-image";
import type { Mention } from "../../transcript/attachments";
import { chipOf, withAdded, withoutSent } from "../../webview/chat/composer/content";
import type { ChatPage } from "../chat-place";
import type { CurrentChat } from "../current-chat";
import { openDraftStore } from "./store";

const PREVIEW_LENGTH = 300;

/** All that the user has written and not yet sent. It is kept on disk, and outlasts the page and the chat. */
export interface Draft {
  /** What is in the box. */
  message(): Required<UserMessage>;
  isEmpty(): boolean;
  /** The message that the box would replace. */
  editing(): number | undefined;
  /** Missing while no chat is open. */
  outbox(): Outbox | undefined;
  /** The page says what the text now is. */
  setText(text: string): void;
  /** Adds to what is in the box, and never replaces it. */
  add(message: UserMessage): void;
  detach(id: string): void;
  setEditing(seq: number | undefined): void;
  /** The switch for plan mode, which sending leaves as it is. */
  setPlansFirst(isOn: boolean): void;
  /** Takes a message that has gone elsewhere out of the box. What was added since stays. */
  remove(message: UserMessage): void;
  /** Shown in the box until its attachments next change. */
  report(problem: string | undefined): void;
  showAll(): void;
}

const ids = new WeakMap<Mention, string>();

/** The same for equal mentions. */
export function idOf(mention: Mention): string {
  const { kind, path: file, lines, text, image } = mention;
  const id = ids.get(mention) ?? shortHash(JSON.stringify([kind, file, lines, text, image?.data]));
  ids.set(mention, id);
  return id;
}

export function createDraft(current: CurrentChat, { post }: ChatPage): Draft & { dispose(): void } {
  let problem: string | undefined;
  const store = openDraftStore(current.store.draftFolder, (message) => {
    problem = message;
    // The first may come while the draft is still being loaded.
    queueMicrotask(show);
  });
  const kept = store.load();
  let { text, editing, unsent: leftOver } = kept;
  let { mentions = [], allowed = [], plansFirst = false } = kept.attached;
  let outbox: Outbox | undefined;

  const unsent = (): Unsent[] => [...(outbox?.all() ?? leftOver)];

  function show(): void {
    post({
      type: "composerState",
      chips: mentions.map((mention) => chipOf(mention, idOf(mention))),
      waiting: (outbox?.all() ?? []).flatMap(({ id, due, message }) => {
        const preview = startOf(message.text, PREVIEW_LENGTH);
        return due === "now" ? [] : { id, due, preview, attachments: message.mentions?.length ?? 0 };
      }),
      isEditing: draft.editing() !== undefined,
      plansFirst,
      problem,
      maxImageBytes: MAX_BYTES,
    });
  }

  function changed(): void {
    store.saveRest({ attached: { mentions, allowed, plansFirst }, editing, unsent: unsent() });
    show();
  }

  function setMentions(next: Mention[]): void {
    mentions = [...new Map(next.map((mention) => [idOf(mention), mention])).values()];
    if (mentions.length === 0) allowed = [];
    problem = undefined;
    changed();
  }

  function followChat(): void {
    leftOver = outbox?.close() ?? leftOver;
    outbox =
      current.chat &&
      createOutbox(current.chat, leftOver, {
        run: (task) => current.run(task),
        onChange: changed,
        onRefused({ id, message }) {
          if (!draft.isEmpty() || draft.editing() !== undefined) return;
          draft.add(message);
          outbox?.takeBack(id);
        },
      });
  }

  const listener = current.onChange(({ kind, event }) => {
    if (kind === "state") outbox?.moveOn();
    if (kind === "opened") followChat();
    if (kind === "opened" || event?.type === "rewind") draft.setEditing(undefined);
  });

  const draft: Draft & { dispose(): void } = {
    message: () => ({ text, mentions, allowed, plansFirst }),
    isEmpty: () => !text.trim() && mentions.length === 0,
    editing: () => (editing?.file === current.file ? editing.seq : undefined),
    outbox: () => outbox,
    detach: (id) => setMentions(mentions.filter((mention) => idOf(mention) !== id)),
    dispose: () => void listener.dispose(),

    setText(next) {
      text = next;
      store.saveText(text);
    },

    add(message) {
      draft.setText(withAdded(text, message.text));
      post({ type: "addText", text: message.text });
      plansFirst ||= !!message.plansFirst;
      allowed = [...allowed, ...(message.allowed ?? [])];
      setMentions([...mentions, ...(message.mentions ?? [])]);
    },

    setEditing(seq) {
      editing = seq === undefined ? undefined : { file: current.file, seq };
      changed();
    },

    setPlansFirst(isOn) {
      plansFirst = isOn;
      changed();
    },

    remove(message) {
      draft.setText(withoutSent(text, message.text));
      post({ type: "accepted", text: message.text });
      setMentions(mentions.filter((mention) => !message.mentions?.includes(mention)));
    },

    report(next) {
      problem = next && readable(next);
      show();
    },

    showAll() {
      post({ type: "addText", text });
      show();
    },
  };
  followChat();
  return draft;
}
