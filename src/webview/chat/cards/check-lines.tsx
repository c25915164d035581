import type { VNode } from "preact";
import { t } from "../../../text/l10n";
import { visible } from "../../../text/quote";
import type { CheckResult } from "../check-results";
import { FileLink } from "../reply/file-link";

/** The checks of a call, under its card. A check that is all that the card names is not named again. */
export function CheckLines({ checks, subject }: { checks: CheckResult[]; subject: string }): VNode {
  return (
    <>
      {checks.map(({ title, tone, outcome, failing, unnamed }) => (
        <div class="remark check-result">
          {(checks.length > 1 || !subject.includes(title)) && <bdi class="mono muted">{visible(title)} </bdi>}
          <span class={tone === "success" ? "muted" : tone}>{outcome}</span>
          {failing.map(({ name, at }) => (
            <div class="failing-test">
              <bdi>{at ? <FileLink to={at}>{visible(name)}</FileLink> : visible(name)}</bdi>
            </div>
          ))}
          {unnamed > 0 && <div class="failing-test muted">{t("and {0} more", unnamed)}</div>}
        </div>
      ))}
    </>
  );
}
