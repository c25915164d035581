import { parseArgs } from "node:util";
import { InputError } from "../agent/input-error";
import { rebuildRequest } from "../context/rebuild";
import { visible } from "../text/quote";
import { describeDamage } from "../transcript/read";
import { readNamedTranscript } from "./flags";
import { EXIT } from "./usage";

export function show(args: string[]): number {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: { turn: { type: "string" }, request: { type: "boolean" } },
  });
  const { file, events, damage } = readNamedTranscript(positionals);
  if (damage)
    console.error(visible(`tally: ${describeDamage(file, damage)} Only what comes before it is read.`));
  const requests = events.filter((event) => event.type === "request");
  const request = requests.find(({ turn }) => String(turn) === values.turn);
  if (!request)
    throw new InputError(
      requests.length > 0 ? `Give --turn a number from 1 to ${requests.length}.` : `${file} has no turns.`,
    );

  const { json, matchesHash } = rebuildRequest(events, request);
  const status = events[request.last];
  // Piped output is the exact bytes, so that it can be hashed and compared.
  const print = (text: string): void =>
    void process.stdout.write(process.stdout.isTTY ? `${visible(text)}\n` : text);
  if (values.request) print(json);
  else if (status?.type === "status") print(status.text);
  else console.error(`tally: Turn ${request.turn} was sent with no status block.`);
  if (matchesHash) return EXIT.ok;
  console.error("tally: This is not what was sent: the transcript no longer gives the hash that was logged.");
  return EXIT.failed;
}
