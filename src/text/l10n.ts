/**
 * Translation for the pages and for display code that cannot import `vscode`. It reads the same bundle as
 * `vscode.l10n.t`: the English message is the key, and `{0}` stands for the first argument.
 */
type Bundle = Readonly<Record<string, string>>;

export const BUNDLE_ELEMENT_ID = "l10n";

/** A page has its bundle before any of its code runs. The command line never gets one. */
let bundle =
  "acquireVsCodeApi" in globalThis
    ? (JSON.parse(document.getElementById(BUNDLE_ELEMENT_ID)?.textContent ?? "{}") as Bundle)
    : {};

export function setBundle(given: Bundle = {}): void {
  bundle = given;
}

export function t(message: string, ...args: (string | number)[]): string {
  return tParts(message, ...args).join("");
}

/** The count is `{0}`. */
export function tCount(count: number, one: string, other: string, ...args: (string | number)[]): string {
  return t(count === 1 ? one : other, count, ...args);
}

/** For a sentence with elements in it. */
export function tParts<Part>(message: string, ...args: Part[]): (string | Part)[] {
  return ((Object.hasOwn(bundle, message) && bundle[message]) || message)
    .split(/\{(\d+)\}/)
    .map((piece, index) => (index % 2 === 0 ? piece : (args[Number(piece)] ?? `{${piece}}`)));
}

/** For display text that is also stored in a transcript, or sent to the model. */
export function inEnglish(describe: () => string): string {
  const users = bundle;
  bundle = {};
  try {
    return describe();
  } finally {
    bundle = users;
  }
}
