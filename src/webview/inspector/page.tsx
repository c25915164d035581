import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { t } from "../../text/l10n";
import { mount } from "../parts/host";
import { Icon } from "../parts/icon";
import { PanelFrame } from "../parts/panel-frame";
import { Timeline } from "../parts/timeline";
import { post, usePanel } from "../parts/use-panel";
import { AskAgain, type Attempt } from "./ask-again";
import { BlockView } from "./block-view";
import { ContextTab } from "./context-tab";
import "./inspector.css";
import type { ToInspector, TurnDetail, Variant } from "./protocol";
import { RequestView } from "./request-view";

function Heading({ detail: { turn, at, model, audit } }: { detail: TurnDetail }): VNode {
  return (
    <div class="heading">
      <h2>{t("Turn {0}", turn)}</h2>
      <span class="muted">
        {new Date(at).toLocaleString()} · {model}
      </span>
      {!audit && <span class="muted">{t("Checking the hash…")}</span>}
      {audit && (
        <span class={audit.hashMatches ? "" : "error"}>
          <Icon
            name={audit.hashMatches ? "verified" : "unverified"}
            tone={audit.hashMatches ? "success" : ""}
          />{" "}
          {audit.hashMatches
            ? t("Matches its logged hash")
            : t("Does not match its logged hash: this is not what was sent")}
        </span>
      )}
    </div>
  );
}

const TABS = ["status", "context"] as const;
type Tab = (typeof TABS)[number];
const TITLES: Record<Tab, string> = { status: t("Status"), context: t("Context") };

function Tabs({ tab, onSelect }: { tab: Tab; onSelect: (tab: Tab) => void }): VNode {
  function onKeyDown({ key, currentTarget }: KeyboardEvent): void {
    if (key !== "ArrowLeft" && key !== "ArrowRight") return;
    const other = (currentTarget as HTMLElement).querySelector<HTMLElement>('[aria-selected="false"]');
    other?.focus();
    other?.click();
  }
  return (
    <div class="tabs" role="tablist" onKeyDown={onKeyDown}>
      {TABS.map((name) => (
        <button
          class="quiet"
          role="tab"
          aria-selected={name === tab}
          tabIndex={name === tab ? 0 : -1}
          onClick={() => onSelect(name)}
        >
          {TITLES[name]}
        </button>
      ))}
    </div>
  );
}

function Page(): VNode | null {
  const [attempts, setAttempts] = useState<Attempt[]>([]);
  const [tab, setTab] = useState<Tab>("status");
  const { overview, briefs, turn, picked, detail, sources, select } = usePanel<TurnDetail, ToInspector>(
    ({ type, id, reply }) => {
      if (type === "askedAgain")
        setAttempts((all) => all.map((each) => (each.id === id ? { ...each, reply } : each)));
    },
  );
  useEffect(() => setAttempts([]), [overview?.id]);
  if (!overview) return null;

  function ask(at: number, variant: Variant, block: string): void {
    const id = Math.random();
    // A running task must not take the turn away while its replies are compared.
    select(at);
    setAttempts([...attempts, { id, turn: at, variant }]);
    post({ type: "askAgain", id, turn: at, block });
  }

  return (
    <PanelFrame
      overview={overview}
      briefs={briefs}
      tools={
        <button onClick={() => post({ type: "openOther", turn })}>
          <Icon name="checklist" />
          {t("Audit")}
        </button>
      }
      timeline={
        <>
          <label>
            <input
              type="checkbox"
              checked={picked === undefined}
              onChange={() => select(picked === undefined ? turn : undefined)}
            />
            {t("Follow")}
          </label>
          <Timeline briefs={briefs} drifted={overview.drifted} turn={turn} onSelect={select} />
        </>
      }
    >
      {detail && (
        <>
          <Heading detail={detail} />
          <Tabs tab={tab} onSelect={setTab} />
          <div role="tabpanel" aria-label={TITLES[tab]}>
            {tab === "context" ? (
              <ContextTab key={overview.id} turn={detail.turn} />
            ) : (
              <>
                <BlockView detail={detail} sources={sources} onSelect={select} />
                <RequestView detail={detail} briefs={briefs} onSelect={select} />
                <AskAgain
                  detail={detail}
                  attempts={attempts.filter((each) => each.turn === detail.turn)}
                  onAsk={(variant, block) => ask(detail.turn, variant, block)}
                  // A running task must not take away the block that is being edited.
                  onEdit={() => select(detail.turn)}
                  onRemove={(id) => setAttempts(attempts.filter((each) => each.id !== id))}
                />
              </>
            )}
          </div>
        </>
      )}
    </PanelFrame>
  );
}

mount(<Page />);
