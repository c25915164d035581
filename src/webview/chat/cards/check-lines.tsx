import type { VNode } from "preact";
import { t } from "../../../text/l10n";
import { visible } from "../../../text/quote";
import type { CheckResult } from "../check-results";
import { withFileLinks } from "../reply/file-link";

/** The checks of a call, under its card. A check that is all that the card names is not named again. */
export function CheckLines({ checks, subject }: { checks: CheckResult[]; subject: string }): VNode {
  return (
    <>
      {checks.map(({ title, tone, outcome, failing, unnamed }) => (
        <div class="remark check-result">
          {(checks.length > 1 || !subject.includes(title)) && <bdi class="mono muted">{visible(title)} </bdi>}
          <span class={tone === "success" ? "muted" : tone}>{outcome}</span>
          {failing.map(({ name, place }) => (
            <div class="failing-test">
              <bdi>{visible(name)}</bdi> {place && <span class="muted">{withFileLinks(visible(place))}</span>}
            </div>
          ))}
          {unnamed > 0 && <div class="failing-test muted">{t("and {0} more", unnamed)}</div>}
        </div>
      ))}
    </>
  );
}
