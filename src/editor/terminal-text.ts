import { clip } from "../text/clip";
import { t } from "../text/l10n";
import { visible } from "../text/quote";
import type { LiveCommand, LiveEvent } from "../workspace/processes/live-commands";
import { soon } from "./timing";

const FLUSH_MS = 100;
/** A burst may fill a terminal's usual scrollback. A lasting flood gets less, or it would hold up the window. */
const BURST = 64_000;
const LASTING_PER_FLUSH = 2000;
const MOST_OF_COMMAND = 2000;

const styled = (code: number) => (text: string) => `\x1b[${code}m${text}\x1b[0m`;
const bold = styled(1);
const red = styled(31);
export const dim = styled(2);

/**
 * Turns what the commands do into a terminal's text, at a bounded rate. The only control sequences in it are
 * the styles above: output arrives without any, and those in a command line or a folder's name are spelled out.
 */
export function createTerminalText(write: (text: string) => void): (event: LiveEvent) => void {
  const pending = new Map<LiveCommand, { pieces: string[]; length: number; dropped: number }>();
  /** The command to which the last line belongs. */
  let speaker: LiveCommand | undefined;
  let isLineOpen = false;
  let allowance = BURST;
  let flushedAt = 0;

  function print(text: string): void {
    write(text.replaceAll("\n", "\r\n"));
    isLineOpen = !text.endsWith("\n");
  }
  const printLine = (line: string): void => print(`${isLineOpen ? "\n" : ""}${line}\n`);

  function turnTo(command: LiveCommand): void {
    if (command === speaker) return;
    const line = shown(command.line, 60).replaceAll("\n", " ");
    printLine(dim(`── ${command.jobId === undefined ? line : t("job {0}: {1}", command.jobId, line)}`));
    speaker = command;
  }

  function flush(command: LiveCommand): void {
    const batch = pending.get(command);
    pending.delete(command);
    if (!batch) return;
    const now = performance.now();
    allowance = Math.min(allowance + ((now - flushedAt) / FLUSH_MS) * LASTING_PER_FLUSH, BURST);
    flushedAt = now;
    const text = batch.pieces.join("").slice(-Math.max(allowance, LASTING_PER_FLUSH));
    allowance = Math.max(allowance - text.length, 0);
    const skipped = batch.length - text.length;
    turnTo(command);
    if (skipped) printLine(dim(t("[{0} characters came too fast to show]", skipped)));
    print(text);
  }
  const flushSoon = soon(() => [...pending.keys()].forEach(flush), FLUSH_MS);

  return (event) => {
    const { command } = event;
    if (event.kind === "output") {
      const batch = pending.get(command) ?? { pieces: [], length: 0, dropped: 0 };
      pending.set(command, batch);
      batch.pieces.push(event.text);
      batch.length += event.text.length;
      while (batch.length - batch.dropped > BURST && batch.pieces.length > 1)
        batch.dropped += batch.pieces.shift()?.length ?? 0;
      flushSoon();
    } else if (event.kind === "started") {
      speaker = command;
      printLine("");
      const folder = command.cwd === "." ? "" : `${dim(shown(command.cwd, 200))} `;
      printLine(folder + bold(`$ ${shown(command.line, MOST_OF_COMMAND)}`));
    } else if (event.kind === "outcome") {
      flush(command);
      turnTo(command);
      printLine((event.failed ? red : dim)(`[${event.outcome}]`));
      // A job's later lines say whose they are.
      speaker = undefined;
    }
  };
}

function shown(text: string, most: number): string {
  return visible(clip(text, most));
}
