import { parseArgs } from "node:util";
import { InputError } from "../agent/input-error";
import { readRules, removeRules } from "../permissions/remembered";
import { plural } from "../text/counts";
import { quote, visible } from "../text/quote";
import { rootNamed, WORKSPACE_FLAGS } from "./flags";
import { RULE_LABELS } from "./questions";
import { EXIT } from "./usage";

export async function permissions(args: string[]): Promise<number> {
  const { values, positionals } = parseArgs({ args, allowPositionals: true, options: WORKSPACE_FLAGS });
  const [action, prefix] = positionals;
  if (positionals.length !== (action === "remove" ? 2 : action === "clear" ? 1 : 0))
    throw new InputError(
      'Use tally permissions, tally permissions remove "PREFIX" or tally permissions clear.',
    );
  // The folder need not exist: the rules of a deleted one can still be removed.
  const root = rootNamed(values.workspace);
  const rules = (await readRules(root)).filter((rule) => action !== "remove" || rule.prefix === prefix);
  if (prefix !== undefined && rules.length === 0)
    throw new InputError(`${quote(prefix)} is not remembered for ${root}. tally permissions lists what is.`);
  if (action && rules.length > 0) await removeRules(root, rules);

  const heading = action
    ? `Removed ${plural(rules.length, "rule")} for ${root}`
    : `${rules.length > 0 ? "Always allowed" : "Nothing is remembered"} in ${root}`;
  const lines = rules.map((rule) => `\n  ${RULE_LABELS[rule.effect]}: ${rule.prefix}`);
  console.log(values.json ? JSON.stringify(rules) : visible(heading + lines.join("")));
  return EXIT.ok;
}
