import { quote } from "../text/quote";
import { unknownFlag } from "./flags";
import type { PathUse } from "./paths";
import { type Argument, NeedsApproval, NotReadOnly, requirePath, type Surroundings } from "./surroundings";

export function isPosix(shell: string): boolean {
  return shell === "bash" || shell === "sh" || shell === "zsh";
}

/** PowerShell splits `-a.b` in two, and Windows ignores a dot or a space at the end of a name. */
const WORD = /^(?!-[^-].*[.:])(?!.*[^.\\/"][. ]+([\\/"]|$))([\w./\\:=-]+|"[\w./:=-][\w./:= -]*"|2>&1)$/;
const TAKES_PIPED_PATHS = /(?<!\|)\| *(get-childitem|gci|dir|ls|test-path|get-content|gc|type|cat|cd)\b/i;
const KEYWORD = /^(if|for|while|until|case|select|function|coproc|time)$/;

/**
 * A PowerShell or cmd line as bash would write it, character for character. Nothing, unless it keeps to plain
 * words joined by `&&`, `||`, `|` and PowerShell's `;`, on which the grammars agree.
 */
export function asBash(line: string, shell: string): string | undefined {
  const isPlain = line.split(shell === "cmd" ? /&&|\|\|?/ : /&&|\|\|?|;/).every((command) => {
    const words = command.match(/("[^"]*"|[^ ])+/g) ?? [];
    const [name = '"'] = words;
    return !/["=]/.test(name) && !KEYWORD.test(name) && words.every((word) => WORD.test(word));
  });
  return isPlain && !TAKES_PIPED_PATHS.test(line) ? line.replaceAll("\\", "/") : undefined;
}

const BUILTINS: Record<string, [names: RegExp, use: PathUse, flags: RegExp][]> = {
  powershell: [
    [
      /^(get-childitem|gci|dir|ls|get-location|pwd|test-path)$/i,
      "list",
      /^-(path|name|file|directory|force)$/i,
    ],
    [/^(get-content|gc|type|cat)$/i, "read", /^-(path|raw|totalcount|head|tail)$/i],
    [/^(select-object|select)$/i, "list", /^-(first|last|skip)$/i],
  ],
  cmd: [
    [/^dir$/i, "list", /^\/[ab]$/i],
    [/^type$/i, "read", /^$/],
  ],
};

export function judgeWindowsBuiltin(name: string, args: Argument[], around: Surroundings): void {
  const [, use, flags] = BUILTINS[around.shell]?.find(([names]) => names.test(name)) ?? [];
  if (!use || !flags) throw new NotReadOnly(`${quote(name)} is not known to be read-only.`);
  for (const { value } of args) {
    if (flags.test(value)) continue;
    if (value.startsWith("-") || (around.shell === "cmd" && value.startsWith("/"))) throw unknownFlag(value);
    requireWindowsPath(around, value, use);
  }
}

/** `env:` and the like are drives to PowerShell, `=` parts two names for cmd, and `CON` is a device. */
export function requireWindowsPath(around: Surroundings, given: string, use: PathUse): void {
  if (/[:=]|(^|\/)(con|prn|aux|com\d|lpt\d)(\.|$)/i.test(given))
    throw new NeedsApproval(`${quote(given)} may be something other than a file in the workspace.`);
  requirePath(around, given, use);
}
