import type { Field } from "../field";
import type { Ledger } from "../ledger";

export function skillsField(_: Ledger): Field {
  return { expect: () => [] };
}
