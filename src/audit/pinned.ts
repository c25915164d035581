import type { Conversation } from "../context/conversation";
import { plural } from "../text/counts";
import { defuseTags, restoreTags } from "../text/tags";
import { followBranch } from "../transcript/branch";
import type { ChatEvent, ToolCall } from "../transcript/events";
import { callsOf, isFromUser } from "../transcript/messages";
import { these } from "./recount/expected";
import type { Finding } from "./recount/recount";

type Opening = ReturnType<Conversation["firstMessage"]>;

interface PinnedCheck {
  fold(event: ChatEvent): void;
  /** Looks for every pinned rule, word for word, in the message that opens a request. */
  check(opening: Opening): Finding[];
}

/** Works out what is pinned from the files observed, the user's pins and the model's own calls, not from the epoch. */
export function createPinnedCheck(): PinnedCheck {
  const branch = followBranch(() => ({
    texts: new Map<number, string>(),
    calls: [] as ToolCall[],
    fold(event: ChatEvent) {
      if (isFromUser(event)) this.texts.set(event.seq, event.text);
      if (event.type === "reply") this.calls = callsOf(event);
      const call =
        event.type === "tool_result" && !event.failure && this.calls.find(({ id }) => id === event.callId);
      if (call && call.name === "remember" && call.input.scope === "chat")
        this.texts.set(event.seq, defuseTags(restoreTags(String(call.input.text)).trim()));
    },
  }));
  const pins = new Set<number>();
  let files: { seq: number; text: string }[] = [];
  let last: { opening: Opening; findings: Finding[] } | undefined;

  function search(opening: Opening): Finding[] {
    const { texts } = branch.current();
    const rules = [
      ...files,
      ...[...pins].filter((seq) => texts.has(seq)).map((seq) => ({ seq, text: texts.get(seq) ?? "" })),
    ];
    if (rules.length === 0) return [];
    const sent = opening?.content.map((block) => (block.type === "text" ? block.text : "")).join("") ?? "";
    const missing = rules.filter(({ text }) => !sent.includes(text));
    return [
      {
        field: "pinned rules",
        basis: "recounted",
        key: "pinned rules",
        claimed: `${plural(rules.length - missing.length, "rule")} in the request`,
        recounted: `${plural(rules.length, "rule")} in the request`,
        agrees: missing.length === 0,
        sources: these(...(missing.length > 0 ? missing : rules).map(({ seq }) => seq)),
      },
    ];
  }

  return {
    fold(event) {
      branch.fold(event);
      if (event.type === "observation" && event.reading.kind === "instructions")
        files = event.reading.files.map(({ text }) => ({ seq: event.seq, text }));
      else if (event.type === "tool_result" && branch.current().texts.has(event.seq)) pins.add(event.seq);
      else if (event.type === "pin" && event.pinned) pins.add(event.target);
      else if (event.type === "pin") pins.delete(event.target);
      else if (event.type !== "rewind") return;
      last = undefined;
    },
    check(opening) {
      if (!last || last.opening !== opening) last = { opening, findings: search(opening) };
      return last.findings;
    },
  };
}
