import { parseCommandLine, type Range, shellQuote } from "../../workspace/processes/command-line";
import type { Line, Script, Site } from "../line";
import { quitsEarly } from "../names";
import type { Probe } from "./probes";

// A line is traced by putting marks around its commands, which are otherwise left as they were written:
//
//     npm test | tail      becomes      { MARK start; npm test; MARK end $?; } | { COPY | tail; }
//
// Traps would leave the text alone, but a line's own traps replace them, subshells lose them, and they can neither
// copy a pipe nor hold a command back. All that is added stands on the lines that were there, so that line numbers in
// the shell's messages stay right. It is plain POSIX, which bash 3.2, dash and zsh run alike.

export interface Tracing {
  token: string;
  probes: ReadonlyMap<number, Probe>;
  /** The full path of `tee`, as the line may change PATH. */
  tee?: string;
}

/** Marks share the output's pipe, which keeps them in order with it. `channel` is a socket to Tally. */
interface Descriptors {
  marks: number;
  channel: number;
}

/** Far above those that a script which the line sources may use. */
const HIGH: Descriptors = { marks: 217, channel: 218 };
const LOW: Descriptors = { marks: 7, channel: 8 };
const MOST_WORDS = 100;
/** These may read the status or the last word of the command before. */
const LOOKS_BACK = /\$\{?[?_]|^(eval|source|\.|trap)\s/;

export function needsChannel(probes: Tracing["probes"]): boolean {
  return [...probes.values()].some(({ waits, taps }) => waits || taps !== undefined);
}

/** The text to run in the line's place, or nothing if it did not come out sound. */
export function traceScript(line: Line, tracing: Tracing): string | undefined {
  const fds = line.shell === "bash" ? HIGH : LOW;
  const channel = needsChannel(tracing.probes) ? ` ${fds.channel}>&3 3>&-` : "";
  const text = `exec 2>&1 ${fds.marks}>&1${channel}; ${withMarks(line, tracing, fds)}`;
  return parseCommandLine(text).valid ? text : undefined;
}

function functionsFor({ token, tee, probes }: Tracing, { marks, channel }: Descriptors): string {
  const mark = (fields: string, fd: number): string =>
    `printf '%.4096s\\0' '' ${token} ${fields} ${token}. >&${fd}`;
  const all = [...probes.values()];
  return [
    `_tally() { ${mark('"$1" "$2" "$3" "${PWD-}"', marks)}; return "$3"; }`,
    all.some(({ expands }) => expands) &&
      `_tally_words() { [ $# -gt ${MOST_WORDS} ] || ${mark('words "$@"', marks)}; }`,
    all.some(({ waits }) => waits) &&
      `_tally_wait() { _tally wait "$2" 0; ${mark("wait", channel)}; read -r _tally_go <&${channel} || exit 125; ` +
        `unset _tally_go; _tally "$@"; }`,
    // `tee` writes to Tally first, so that nothing is lost when the filter has gone. It begins with its own id.
    all.some(({ taps }) => taps !== undefined) &&
      `_tally_tap() { ${mark('tap "$1"', channel)}; /bin/sh -c 'echo $$ >&6; exec "$0" /dev/fd/6' ` +
        `${shellQuote(tee ?? "")} 6>&1 >&${channel} || ${mark("cut", channel)}; }; ` +
        // Without this, a filter that quits early would leave `tee` waiting, and the line with it.
        `_tally_untap() { if kill -0 "$_tally_tee"; then (sleep 0.05; kill -PIPE "$_tally_tee") ` +
        `>/dev/null ${marks}>&- ${channel}>&- & fi; return "$1"; }`,
  ]
    .filter(Boolean)
    .join("; ");
}

function withMarks(script: Script, tracing: Tracing, fds: Descriptors): string {
  const edits = script.sites.flatMap((site) => {
    const probe = tracing.probes.get(site.id);
    return probe ? [...nestedEdits(site, tracing, fds), ...editsFor(site, probe, script)] : [];
  });
  let [text, done] = ["", 0];
  for (const { start, end, insert } of edits.sort((a, b) => a.start - b.start)) {
    text += script.source.slice(done, start) + insert;
    done = end;
  }
  return `${functionsFor(tracing, fds)}; ${text}${script.source.slice(done)}`;
}

type Edit = Range & { insert: string };

const insertAt = (start: number, insert: string): Edit => ({ start, end: start, insert });

function nestedEdits({ nested, command: { source } }: Site, tracing: Tracing, outer: Descriptors): Edit[] {
  const word = nested && source?.words[nested.word];
  if (!word || !nested.sites.some(({ id }) => tracing.probes.has(id))) return [];
  const fds = nested.shell === "bash" ? outer : LOW;
  const channel = needsChannel(tracing.probes) ? ` ${fds.channel}>&${outer.channel}` : "";
  const handOver = fds === outer ? "" : ` ${fds.marks}>&${outer.marks}${channel}`;
  return [{ ...word, insert: shellQuote(withMarks(nested, tracing, fds)) + handOver }];
}

/** Without stderr, so that `set -x` does not show it. */
const quietly = (commands: string): string => `{ ${commands}; } 2>/dev/null`;
/** Leaves `$?` and `$_` as they were. With `&&`, a status that is not 0 sets off neither `set -e` nor an ERR trap. */
const keeping = (mark: string): string => `${mark} $? "\${_-}" && : "\${_-}"`;

function editsFor(site: Site, probe: Probe, script: Script): Edit[] {
  const { source, pipeline, inBackground, opensBackgroundAt } = site.command;
  if (!source) return [];
  const words = source.words.map(({ start, end }) => script.source.slice(start, end)).join(" ");
  // In a subshell, so that expanding the words a second time changes nothing.
  const expansion = probe.expands ? `(set +u; _tally_words ${site.id} ${words}) || :; ` : "";
  const mark = `${probe.waits ? "_tally_wait" : "_tally"} start ${site.id}`;
  const start = probe.marksStart
    ? `${quietly(LOOKS_BACK.test(site.text) ? keeping(mark) : `${expansion}${mark} 0`)}; `
    : "";
  const end = quietly(keeping(`_tally end ${site.id}`));
  // A job's start is marked by the line itself, so that jobs are held in the order in which they were written.
  const early = inBackground && opensBackgroundAt !== undefined && !LOOKS_BACK.test(site.text);
  if (early && !probe.marksEnd) return [insertAt(opensBackgroundAt, start)];

  const own = early ? "" : start;
  // Under `set -e` a stage that fails would end its subshell before the mark, and nothing else would show it.
  const isShielded =
    probe.marksEnd &&
    !!pipeline &&
    pipeline.stage < pipeline.stages - 1 &&
    site.role === "program" &&
    site.words[0] !== "eval";
  let [before, after] = isShielded
    ? [`{ ${own}if `, `; then ${end}; else ${end}; fi; }`]
    : [`{ ${own}`, probe.marksEnd ? `; ${end}; }` : "; }"];
  if (probe.taps !== undefined) {
    const untap = quitsEarly(site.words) ? `; ${quietly(keeping("_tally_untap"))}` : "";
    before = `( ${quietly(`_tally_tap ${probe.taps}`)} | { ${quietly("read -r _tally_tee || :")}; ${before}`;
    after = `${after}${untap}; } )`;
  }
  return [
    ...(early ? [insertAt(opensBackgroundAt, start)] : []),
    insertAt(source.start, before),
    insertAt(source.end, after),
  ];
}
