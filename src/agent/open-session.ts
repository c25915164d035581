import { findEdit } from "../context/rebuild";
import type { ChatEvent } from "../transcript/events";
import { openLog, type TranscriptLog } from "../transcript/log";
import { DamagedTranscriptError } from "../transcript/read";
import type { Reading } from "../transcript/readings";
import { createKeys } from "../transcript/secrets";
import { KEY_VARIABLES } from "../workspace/processes/environment";
import { createProcesses } from "./calls/processes";
import { createQueue } from "./calls/queue";
import { editorProbe, problemsProbe } from "./observe/editor-probe";
import { gitProbe } from "./observe/git-probe";
import { createObserver, type Probe } from "./observe/observer";
import { outsideProbe } from "./observe/outside-probe";
import type { AgentProfile } from "./profile";
import type { Host, Session } from "./session";
import { createSkillShelf } from "./skills/shelf";
import { foldState, initialState } from "./state";
import { passDown } from "./subagents/relay";
import { createRecorder } from "./writes/recorder";

/** Wires the parts together. Nothing is read yet. A subagent shares the processes, the record and the approvals of its `parent`. */
export function openSession(
  file: string,
  host: Host,
  agent: AgentProfile,
  onEvent: (event: ChatEvent) => void,
  parent?: Session["parent"],
): Session {
  const state = initialState();
  const log = openLog(file, (event) => {
    foldState(state, event);
    onEvent(event);
    for (const each of subagents) passDown(event, each);
  });
  for (const secret of parent?.session.log.secrets() ?? []) log.hide(secret);
  for (const name of KEY_VARIABLES) log.hide(process.env[name]?.trim() ?? "");

  const { workspace } = host;
  const { facts } = state;
  const pending: Reading[] = [];
  const subagents = new Set<Session>();
  const onNews = (): void =>
    [observer, ...[...subagents].map((each) => each.observer)].forEach((each) => each.invalidate());
  const { processes, recorder, chatRules, queueToWrite } = parent?.session ?? {
    processes: createProcesses({ host, log, state, pending }, onNews),
    recorder: createRecorder({ host, log, state }, onNews),
    chatRules: [],
    queueToWrite: createQueue(),
  };
  const observer = createObserver([
    redacting(gitProbe(workspace), log),
    outsideProbe(workspace, facts),
    ...(workspace.editor
      ? [
          redacting(editorProbe(workspace, workspace.editor), log),
          problemsProbe(workspace, workspace.editor, facts),
        ]
      : []),
  ]);
  return {
    agent,
    host,
    log,
    state,
    observer,
    recorder,
    processes,
    pending,
    ...{ parent, subagents, chatRules, queueToWrite },
    skills: createSkillShelf({ host, log, state }),
  };
}

/** A branch or an untitled document may be named after something that was pasted. */
function redacting(probe: Probe, log: TranscriptLog): Probe {
  const hide = (_: string, value: unknown): unknown =>
    typeof value === "string" ? createKeys(log).redact(value) : value;
  return {
    ...probe,
    read: (signal) =>
      probe.read(signal).then((reading) => reading && (JSON.parse(JSON.stringify(reading, hide)) as Reading)),
  };
}

export function requireUnedited({ file, events }: TranscriptLog): void {
  const edit = findEdit(events);
  if (!edit) return;
  const { request, validEvents } = edit;
  throw new DamagedTranscriptError(
    `${file}, line ${validEvents + 1}: hash mismatch: turn ${request.turn} was edited between here and ` +
      `line ${request.seq + 1}. The file is left as it is.`,
    validEvents,
  );
}
