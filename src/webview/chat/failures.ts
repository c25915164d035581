import { t } from "../../text/l10n";
import type { EventOf } from "../../transcript/events";

/** How a call's card names each way of failing. */
export const FAILURES: Record<NonNullable<EventOf<"tool_result">["failure"]>, string> = {
  unknown_tool: t("unknown tool"),
  invalid_input: t("invalid input"),
  not_found: t("not found"),
  no_match: t("no match"),
  ambiguous: t("ambiguous"),
  conflict: t("conflict"),
  unsupported: t("unsupported"),
  permission: t("permission"),
  io: t("io"),
  command_failed: t("command failed"),
  timeout: t("timeout"),
  verify_failed: t("verify failed"),
  refused: t("refused"),
  not_run: t("not run"),
  interrupted: t("interrupted"),
  tool_failed: t("tool failed"),
  unavailable: t("unavailable"),
};
