import { stat } from "node:fs/promises";
import { quote } from "../text/quote";
import { findPrivateKeys, REACH } from "../transcript/private-keys";
import { createKeys } from "../transcript/secrets";
import { textPieces } from "../workspace/large-file";
import { displayPath } from "../workspace/workspace";
import { NeedsApproval, requireTime, type Surroundings } from "./surroundings";

/**
 * Secrets are hidden in a command's output only if they can be recognised there. A token can in any `lines` that are
 * whole, a private key only in the `whole` text from its start, and neither in `parts`, counts or other forms.
 */
const CUTS = ["whole", "lines", "parts"] as const;
export type Cut = (typeof CUTS)[number];

/** These see a command's words with a space after each. */
const SHOWS_WHOLE =
  /^(cat (-n )?|head (-\d+ |-n ?\d+ )?|(wc|file) (-\S+ )*|(get-content|gc|type) )([^- ]\S* )*$/i;
const SHOWS_LINES = /^(tail (-\d+ |-n ?\+?\d+ )?|sed -n '?\d+(,(\d+|\$))?p'? |nl (-ba )?|tac )([^- ]\S* )*$/;
const GIT_THAT_MATCHES = / (grep|-\w*[GSL]\S*|--word-diff\S*|--color-words) /;

export function cutBy(command: string): Cut {
  const words = `${command.replace(/ 2> ?(&1|\/dev\/null)/g, "").trim()} `;
  if (words.startsWith("git ")) return GIT_THAT_MATCHES.test(words) ? "parts" : "lines";
  return SHOWS_WHOLE.test(words) ? "whole" : SHOWS_LINES.test(words) ? "lines" : "parts";
}

export function worstOf(...cuts: Cut[]): Cut {
  return CUTS.findLast((cut) => cuts.includes(cut)) ?? "whole";
}

/** Asks if what the command reads holds a secret that this cut could give away, or let the model guess at. */
export async function requireKeysHidden(around: Surroundings, cut: Cut): Promise<void> {
  if (cut === "whole") return;
  const keys = createKeys({ secrets: () => around.bounds.secrets?.() ?? [] });
  const holdsKey = (text: string): boolean =>
    (cut === "lines" ? findPrivateKeys(text) : keys.find(text)).length > 0;
  for (const source of around.sources) {
    requireTime(around);
    if (typeof source !== "string") {
      if (cut === "parts" && holdsKey(await source()))
        throw new NeedsApproval("It could reveal a key that is hidden in git's output.");
    } else if (await isIn(source, holdsKey, around)) {
      const name = quote(displayPath(around.bounds.workspace, source));
      throw new NeedsApproval(
        `It could reveal a key that is hidden in ${name}. The tools search and read_file keep it hidden.`,
      );
    }
  }
}

async function isIn(
  file: string,
  holdsKey: (text: string) => boolean,
  around: Surroundings,
): Promise<boolean> {
  let text = "";
  try {
    if (!(await stat(file)).isFile()) return false;
    for await (const piece of textPieces(file)) {
      requireTime(around);
      if (holdsKey((text = text.slice(-REACH) + piece))) return true;
    }
  } catch (error) {
    // The command cannot read such a file either.
    if (error instanceof NeedsApproval) throw error;
  }
  return false;
}
