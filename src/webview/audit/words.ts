import type { AuditedValue } from "../../audit/audit";
import { t } from "../../text/l10n";

export const BASES: Record<AuditedValue["basis"], string> = {
  recounted: t("recounted"),
  observed: t("observed"),
  "checked when sent": t("checked when sent"),
  "not understood": t("not understood"),
};

export const VERDICTS: Record<AuditedValue["verdict"], string> = {
  match: t("match"),
  drift: t("drift"),
  withheld: t("withheld"),
};
