import { readLine } from "../../src/checks/line";
import { createTrace, holdableIn } from "../../src/checks/trace/trace";
import { createKeys } from "../../src/transcript/secrets";
import { startShell } from "../../src/workspace/processes/shell-process";

/** Runs a line as a call does, without a chat. With `holds`, each command that can wait does, and is let go at once. */
export async function runTraced(source, { shell, cwd, env, declaredChecks = [], holds = false }) {
  const workspace = { roots: [cwd], trusted: true };
  const line = readLine(source, cwd, { workspace, shell, declaredChecks, isCheck: () => false });
  const counted = new Set(holds ? holdableIn(line).map((place) => line.sites[place].id) : []);
  const trace = createTrace(line, source, { counted, onWait: () => started.release() });
  let output = "";
  const started = await startShell({
    ...{ shell, cwd, env, trace, line: trace.script, keys: createKeys({ secrets: () => [] }) },
    signal: new AbortController().signal,
    onOutput: (text) => (output += text),
  });
  const { exit } = await started.exited;
  await started.gone;
  return { exit, output, parts: trace.finish({ exit }), isTraced: trace.script !== source };
}
