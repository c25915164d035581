import { parseArgs } from "node:util";
import { auditTurns } from "../audit/audit";
import { formatReport, reportOf } from "../audit/report";
import { readable, visible } from "../text/quote";
import { readNamedTranscript } from "./flags";
import { EXIT } from "./usage";

export function audit(args: string[]): number {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: { json: { type: "boolean" } },
  });
  const { events, damage } = readNamedTranscript(positionals);
  const report = reportOf(auditTurns(events), damage);
  console.log(values.json ? JSON.stringify(report) : visible(readable(formatReport(report))));
  return report.clean ? EXIT.ok : EXIT.failed;
}
