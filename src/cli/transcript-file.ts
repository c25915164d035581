import { InputError } from "../agent/input-error";
import { describeDamage, type ParsedTranscript, readTranscript } from "../transcript/read";

/** The one transcript that a command names, as far as it is valid. */
export function readNamedTranscript(positionals: string[]): ParsedTranscript & { file: string } {
  const [file, ...rest] = positionals;
  if (file === undefined || rest.length > 0) throw new InputError("Name one transcript file.");
  let parsed: ParsedTranscript;
  try {
    parsed = readTranscript(file);
  } catch (error) {
    throw new InputError((error as Error).message);
  }
  if (parsed.events.length === 0)
    throw new InputError(parsed.damage ? describeDamage(file, parsed.damage) : `${file} is empty.`);
  return { ...parsed, file };
}
