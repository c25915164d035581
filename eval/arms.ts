import { formatBlock, type Line, parseBlock, withoutAdvice } from "../src/block/parse";
import type { Message, MessageBlock, RequestBody } from "../src/models/model";
import type { Random } from "./random";

/** What the model is shown of the request that the product made. */
export interface Arm {
  show(body: RequestBody, random: Random): RequestBody;
}

const BLOCK = "<agent_status>";

const textOf = (block: MessageBlock): string => (block.type === "text" ? block.text : "");
const isBlock = (block: MessageBlock): boolean => textOf(block).startsWith(BLOCK);

export function blockOf({ messages }: RequestBody): string | undefined {
  return messages.at(-1)?.content.filter(isBlock).map(textOf)[0];
}

function withUserContent(messages: Message[], change: (block: MessageBlock) => MessageBlock[]): Message[] {
  return messages
    .map(({ role, content }) => ({ role, content: role === "user" ? content.flatMap(change) : content }))
    .filter(({ content }) => content.length > 0);
}

function rewritingBlocks(rewrite: (lines: Line[], random: Random) => string): Arm {
  return {
    show: (body, random) => ({
      ...body,
      messages: withUserContent(body.messages, (block) => [
        isBlock(block) ? { type: "text", text: rewrite(parseBlock(textOf(block)), random) } : block,
      ]),
    }),
  };
}

function readingsOf(lines: Line[]): Line[] {
  return lines.map(({ key, text }) => ({ key, text: withoutAdvice(text) }));
}

/** Leaves what any agent has: whether a call failed, its exit code and its output. */
function withoutFacts(block: MessageBlock): MessageBlock[] {
  if (block.type === "text") return isBlock(block) || /^\[sent [^\n]*\]$/.test(block.text) ? [] : [block];
  if (block.type !== "tool_result" || typeof block.content !== "string") return [block];
  return [{ ...block, content: block.content.replace(/^(\[[^;\]]+(?:; exit \d+)?).*/, "$1]") }];
}

function withoutBlockParagraph(prompt: string): string {
  return prompt
    .split("\n\n")
    .filter((paragraph) => !paragraph.includes(BLOCK))
    .join("\n\n");
}

const none: Arm = {
  show: (body) => ({
    ...body,
    system: body.system.map((each) =>
      each.type === "text" ? { ...each, text: withoutBlockParagraph(each.text) } : each,
    ),
    messages: withUserContent(body.messages, withoutFacts),
  }),
};

const statusOnly: Arm = {
  show(body) {
    const isFromUser = ({ content }: Message): boolean =>
      content.some((block) => textOf(block).startsWith("[sent "));
    const question = body.messages.findLastIndex(isFromUser);
    return {
      ...body,
      messages: body.messages.filter((each, index) => index >= question || isFromUser(each)),
    };
  },
};

const COUNT = /"([^"]+)" (\d+)\/(\d+)/g;

function asSentence({ key, text }: Line): string {
  if (key === "turn") return `This is turn ${text}.`;
  if (key === "time") return `The time is ${text.replace("; task running", ", and the task has run for")}.`;
  if (key === "tool_calls") return `So far you have made ${parseInt(text)} tool calls.`;
  const counts = [...text.matchAll(COUNT)].map(
    ([, name, count, limit]) => `${name} has had ${count} of its ${limit} calls`,
  );
  return counts.length > 0 ? `As for the calls, ${counts.join(", and ")}.` : `The ${key} is ${text}.`;
}

/** Each count is off by `share` of itself on average. Counts are small, so the error is rounded at random. */
function wrongBy(share: number): Arm {
  return rewritingBlocks((lines, random) => {
    const skew = (digits: string): number =>
      Number(digits) + random.pick([-1, 1]) * Math.floor(Number(digits) * share + random.fraction());
    return formatBlock(
      readingsOf(lines).map(({ key, text }) => {
        const total = key === "tool_calls" ? String(skew(String(parseInt(text)))) : undefined;
        return {
          key,
          text: total
            ? text.replace(/\d+/g, total)
            : text.replace(
                COUNT,
                (_, name: string, count: string, limit: string) => `"${name}" ${skew(count)}/${limit}`,
              ),
        };
      }),
    );
  });
}

/** In the order that lets a server reuse the most of one request for the next. */
export const ARMS = {
  none,
  policies: { show: (body) => body },
  readings: rewritingBlocks((lines) => formatBlock(readingsOf(lines))),
  "wrong-10": wrongBy(0.1),
  "wrong-30": wrongBy(0.3),
  prose: rewritingBlocks(
    (lines) => `${BLOCK}\n${readingsOf(lines).map(asSentence).join(" ")}\n</agent_status>`,
  ),
  "status-only": statusOnly,
} satisfies Record<string, Arm>;
export type ArmName = keyof typeof ARMS;
