import type { SlashCommand } from "./protocol";

/** The commands that fit what follows the slash: by name first, the closest at the top, then by description. */
export function matchCommands(commands: SlashCommand[], typed: string): SlashCommand[] {
  const wanted = typed.toLowerCase();
  const rankOf = ({ name, description }: SlashCommand): number => {
    const lower = name.toLowerCase();
    return [
      lower === wanted,
      lower.startsWith(wanted),
      lower.includes(`-${wanted}`),
      lower.includes(wanted),
      // One or two Latin letters are in nearly every description.
      !/^[ -~]{0,2}$/.test(wanted) && description.toLowerCase().includes(wanted),
    ].indexOf(true);
  };
  return commands
    .map((command) => ({ command, rank: rankOf(command) }))
    .filter(({ rank }) => rank !== -1)
    .sort((a, b) => a.rank - b.rank)
    .map(({ command }) => command);
}
