import type { AuditedValue } from "../../audit/audit";
import type { Summary } from "../../audit/report";

export interface AuditDetail {
  turn: number;
  /** Missing until the recount has got this far. */
  result?: { hashMatches: boolean; values: Omit<AuditedValue, "sources">[] };
}

export interface DrillView {
  turn: number;
  before: string;
  after: string;
  /** Missing until the copy has been recounted. */
  caught?: boolean;
}

export type ToAudit = { type: "summary"; summary: Summary; drill?: DrillView };

export type FromAudit = { type: "drill" } | { type: "endDrill" } | { type: "export" };
