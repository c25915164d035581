export interface FromComposer {
  type: "send";
  text: string;
  timeBudgetMs?: number;
}

/** A message is on record, so its text may leave the box. */
export interface ToComposer {
  type: "accepted";
  text: string;
}
