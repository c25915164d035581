import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { t } from "../../../text/l10n";
import { visible } from "../../../text/quote";
import { restoreTags } from "../../../text/tags";
import { MAX_PHASES, type Proposal } from "../../../transcript/access";
import { Icon, IconButton } from "../../parts/icon";
import { faultOfPlan, type PlanFault, tidyPlan } from "../../../planning/edited-plan";
import { post } from "../host";
import { isSubmit } from "../keys";
import { type Asker, AskFrame } from "./ask-frame";
import "./plan-card.css";
import { useNote } from "./use-note";

interface Phase {
  key: number;
  title: string;
  verify: string;
}

const FAULT_ID = "plan-fault";

/** What is approved is what the fields show, so no character in them may be hidden. */
const shown = (text = ""): string => visible(restoreTags(text));

function editable({ goal, phases }: Proposal): { goal: string; phases: Phase[] } {
  return {
    goal: shown(goal),
    phases: phases.map(({ title, verify }, key) => ({ key, title: shown(title), verify: shown(verify) })),
  };
}

export function PlanCard({
  askSeq,
  proposed,
  asker,
}: {
  askSeq: number;
  proposed: Proposal;
  asker: Asker;
}): VNode {
  const [{ goal, phases }, setPlan] = useState(() => editable(proposed));
  const nextKey = useRef(phases.length);
  const body = useRef<HTMLDivElement>(null);
  const note = useNote();
  const plan = tidyPlan({ goal, phases });
  const fault = faultOfPlan(plan);

  // The button that was pressed may have gone, moved or been disabled.
  const toFocus = useRef<string>(undefined);
  useLayoutEffect(() => {
    if (toFocus.current)
      body.current?.querySelector<HTMLElement>(`[data-field="${toFocus.current}"]`)?.focus();
    toFocus.current = undefined;
  });
  function rearrange(next: Phase[], focused: number): void {
    toFocus.current = `title ${Math.min(focused, next.length - 1)}`;
    setPlan({ goal, phases: next });
  }
  const move = (phase: Phase, to: number): void =>
    rearrange(phases.filter((other) => other !== phase).toSpliced(to, 0, phase), to);
  const add = (): void =>
    rearrange([...phases, { key: nextKey.current++, title: "", verify: "" }], phases.length);
  const edit = (index: number, phase: Phase): void => setPlan({ goal, phases: phases.with(index, phase) });

  function approve(): void {
    note.passOn();
    post({ type: "answer", askSeq, allowed: true, plan });
  }
  function keepPlanning(): void {
    const isEdited = JSON.stringify(plan) !== JSON.stringify(tidyPlan(editable(proposed)));
    post({ type: "keepPlanning", askSeq, note: note.take(), edited: isEdited ? plan : undefined });
  }

  return (
    <AskFrame {...asker} class="plan-card" label={t("Review the plan")}>
      <strong role="alert">{t("Review the plan")}</strong>
      <div class="ask-body" ref={body}>
        <label class="plan-goal">
          <span class="muted">{t("Goal")}</span>
          <Field
            at="goal"
            label={t("Goal")}
            value={goal}
            fault={fault}
            onInput={(next) => setPlan({ goal: next, phases })}
          />
        </label>
        <ol>
          {phases.map((phase, index) => (
            <li key={phase.key}>
              <div class="phase-head">
                <span class="muted">{t("Phase {0}", index + 1)}</span>
                <IconButton
                  icon="arrow-up"
                  label={t("Move phase {0} up", index + 1)}
                  disabled={index === 0}
                  onClick={() => move(phase, index - 1)}
                />
                <IconButton
                  icon="arrow-down"
                  label={t("Move phase {0} down", index + 1)}
                  disabled={index === phases.length - 1}
                  onClick={() => move(phase, index + 1)}
                />
                <IconButton
                  icon="trash"
                  label={t("Remove phase {0}", index + 1)}
                  disabled={phases.length === 1}
                  onClick={() => rearrange(phases.toSpliced(index, 1), index)}
                />
              </div>
              <Field
                at={`title ${index}`}
                label={t("Title of phase {0}", index + 1)}
                value={phase.title}
                fault={fault}
                onInput={(title) => edit(index, { ...phase, title })}
              />
              <div class="phase-verify">
                <span class="muted">{t("Verify")}</span>
                <Field
                  at={`verify ${index}`}
                  label={t("Verify command of phase {0}", index + 1)}
                  isCommand
                  value={phase.verify}
                  fault={fault}
                  onInput={(verify) => edit(index, { ...phase, verify })}
                />
              </div>
            </li>
          ))}
        </ol>
        <button class="link" disabled={phases.length >= MAX_PHASES} onClick={add}>
          <Icon name="add" />
          {t("Add a phase")}
        </button>
      </div>
      <span id={FAULT_ID} class="error" role="status">
        {fault?.message}
      </span>
      <div class="buttons">
        <button
          class="primary"
          title={t("End plan mode, and carry out this plan")}
          disabled={!!fault}
          onClick={approve}
        >
          {t("Approve Plan")}
        </button>
        <button onClick={keepPlanning}>{t("Keep Planning")}</button>
        <input
          {...note.field}
          aria-label={t("Note, or what to change")}
          placeholder={t("Note (Enter keeps planning)")}
          onKeyDown={(event) => isSubmit(event) && keepPlanning()}
        />
      </div>
    </AskFrame>
  );
}

interface FieldProps {
  at: NonNullable<PlanFault["at"]>;
  label: string;
  value: string;
  isCommand?: boolean;
  fault?: PlanFault;
  onInput: (value: string) => void;
}

/** It grows with its text, so that all of a command is seen before it is approved. */
function Field({ at, label, value, isCommand, fault, onInput }: FieldProps): VNode {
  return (
    <textarea
      rows={1}
      data-field={at}
      aria-label={label}
      value={value}
      {...(isCommand && { class: "mono", spellcheck: false, placeholder: t("none") })}
      {...(fault?.at === at && { "aria-invalid": true, "aria-describedby": FAULT_ID })}
      onInput={(event) => onInput(event.currentTarget.value)}
      onKeyDown={(event) => isSubmit(event) && event.preventDefault()}
    />
  );
}
