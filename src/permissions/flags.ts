import { quote } from "../text/quote";
import { type Argument, NeedsApproval, NotReadOnly } from "./surroundings";

interface Flag {
  name: string;
  value?: string;
  /** The flag as arguments for another command. */
  words: string[];
}

export interface Arguments {
  flags: Flag[];
  operands: Argument[];
  /** How many operands come before `--`, if it is there. */
  separator?: number;
}

export function unknownFlag(flag: string): NotReadOnly {
  return new NotReadOnly(`With ${quote(flag)} it is not known to be read-only.`);
}

/** The value of an argument whose position gives it a meaning, such as a pattern or a flag's value. */
export function certain(argument: Argument | undefined): string {
  if (argument?.kind) throw new NeedsApproval("What an argument means is only known when it runs.");
  return argument?.value ?? "";
}

/**
 * `-abc` stands for three switches, and `-0` for any number such as `-20`. A last `=` marks flags that take a
 * value, and `?` flags that take one only if it is attached.
 */
function flagTable(allowed: string): Map<string, string> {
  return new Map(
    allowed.split(/\s+/).flatMap((entry) => {
      const [, name = "", takes = ""] = /^(.*?)([=?]?)$/.exec(entry) ?? [];
      const names = name.startsWith("--") ? [name] : Array.from(name.slice(1), (letter) => `-${letter}`);
      return names.map((each) => [each, takes]);
    }),
  );
}

/** Refuses any flag that is not `allowed`. Unless it `permutes`, the first operand ends the flags, as on BSD. */
export function parseFlags(args: Argument[], allowed: string, permutes = true): Arguments {
  const table = flagTable(allowed);
  const parsed: Arguments = { flags: [], operands: [] };
  const rest = args.toReversed();

  function add(name: string, attached: string | undefined): void {
    const takes = table.get(name);
    if (takes === undefined || (takes === "" && attached !== undefined)) throw unknownFlag(name);
    if (takes !== "=" || attached !== undefined) {
      const joint = attached !== undefined && name.startsWith("--") ? "=" : "";
      return void parsed.flags.push({ name, value: attached, words: [name + joint + (attached ?? "")] });
    }
    const value = certain(rest.pop());
    // In another version of the program the flag may take no value, and this would then be an unchecked flag.
    if (/^-\D/.test(value) && name !== "-e") throw unknownFlag(value);
    parsed.flags.push({ name, value, words: [name, value] });
  }

  for (let next = rest.pop(); next; next = rest.pop()) {
    const areOver = parsed.separator !== undefined || (!permutes && parsed.operands.length > 0);
    if (next.kind !== "opaque" && (areOver || !/^-./s.test(next.value))) {
      parsed.operands.push(next);
      continue;
    }
    const word = certain(next);
    if (word === "--") parsed.separator = parsed.operands.length;
    else if (word.startsWith("--")) {
      const [name = "", ...value] = word.split("=");
      add(name, value.length > 0 ? value.join("=") : undefined);
    } else if (/^-\d+$/.test(word) && table.has("-0")) parsed.flags.push({ name: "-0", words: [word] });
    else {
      for (let index = 1; index < word.length; index++) {
        const name = `-${word[index]}`;
        const takesRest = Boolean(table.get(name));
        add(name, (takesRest && word.slice(index + 1)) || undefined);
        if (takesRest) break;
      }
    }
  }
  return parsed;
}

/** The flags among those that `names` lists, in the notation of `flagTable`. */
export function flagsAmong({ flags }: Arguments, names: string): Flag[] {
  const table = flagTable(names);
  return flags.filter(({ name }) => table.has(name));
}

export function hasFlag(parsed: Arguments, names: string): boolean {
  return flagsAmong(parsed, names).length > 0;
}

/** For programs whose first operand is a pattern or a script, unless one of `givenBy` supplies it. */
export function splitScript(parsed: Arguments, givenBy: string): { scripts: string[]; files: string[] } {
  const given = flagsAmong(parsed, givenBy).map(({ value }) => value ?? "");
  return {
    scripts: given.length > 0 ? given : [certain(parsed.operands[0])],
    files: parsed.operands.slice(given.length > 0 ? 0 : 1).map(({ value }) => value),
  };
}
