import { RE2JS } from "re2js";

const compiled = new Map<string, RE2JS>();

/** Patterns from a workspace or a model run in linear time, so none can hang the editor. Throws on bad syntax. */
export function compilePattern(source: string): RE2JS {
  let pattern = compiled.get(source);
  if (!pattern) {
    if (compiled.size > 200) compiled.clear();
    compiled.set(source, (pattern = RE2JS.compile(source)));
  }
  return pattern;
}

/** The named groups of the first match, or nothing if there is none. */
export function matchGroups(source: string, text: string): Record<string, string | null> | undefined {
  let pattern: RE2JS;
  try {
    pattern = compilePattern(source);
  } catch {
    // Rules are checked before they are logged, so this one comes from a damaged transcript.
    return undefined;
  }
  // Most texts do not match, and that is far quicker to find out without the groups.
  if (!pattern.test(text)) return undefined;
  const matcher = pattern.matcher(text);
  return matcher.find() ? matcher.getNamedGroups() : undefined;
}

/** A pattern that matches just this text. */
export function escapePattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}
