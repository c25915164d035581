import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import { REDACTED } from "./log";
import { findPrivateKeys, type Span } from "./private-keys";

/** Hides the keys that Tally was given, and those that it knows by their look. */
export interface Keys {
  /** Those that it was given. */
  secrets(): Iterable<string>;
  /** In order, and apart from each other. */
  find(text: string): Span[];
  /** The text from `start` to `end`, with a placeholder for each secret that reaches into it. */
  redact(text: string, start?: number, end?: number, spans?: Span[]): string;
}

/** Every token is such a word. Giving the rules only these is several times quicker. */
const LONG_WORD = /(?:\\[nrt]|%[\dA-F]{2})?([\w+/=.:-]{20,})/g;
/** These rules read files, obey comments, or see only whole keys and plain URLs. */
const UNUSED_RULES = /-(gcp|filter-comments|privatekey|basicauth|database-connection-string)$/;
/** Formats that the rule set lacks. */
const MORE_TOKENS = new RegExp(
  `(?<![\\w-])(?:${[
    /sk-(?:ant|proj|or-v1)-[\w-]{24,}|sk-[A-Za-z\d]{32,}/,
    /AIza[\w-]{35}(?![\w-])|GOCSPX-[\w-]{28}|ya29\.[\w-]{40,}/,
    /eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}/,
    /pypi-AgE[\w-]{50,}|AGE-SECRET-KEY-1\w{58}/,
    // A private key in base64, as Kubernetes keeps it.
    /LS0tLS1CRUdJTiB(?:SU0EgUFJJ|FQyBQUklW|QUklWQVRF|PUEVOU1NI)[\w+/=]{40,}/,
  ]
    .map(({ source }) => source)
    .join("|")})`,
  "g",
);
/** Keys that only their name gives away. */
const NAMED =
  /(?:secret_?access_?key|session_?token|_authToken|AccountKey)["']? {0,40}(?:=>|[:=]) {0,9}["']?((?=[a-z_.]*[\d+/-])[\w+/=-]{36,})/dgi;
/** What follows the scheme, up to the next address. */
const ADDRESS = /:\\?\/\\?\/((?:(?!:\/\/|\\n)[^\s"'`<>]){3,2000})/g;
const URL_SECRETS = [
  /^(?<user>[^/:?#]*):(?!\d*[?#])(?<secret>[^/]+)@[\w[$]/dg,
  // A slash in a password ought to be escaped, and often is not.
  /^(?<user>[\w-]+):(?!\d*\/|port\b)(?<secret>[\w+=/]+[\w+=])@[\w[]/dg,
  /^(?<secret>(?=[a-z_-]*\d)[\w-]{20,})(?::[^/@]*)?@/dgi,
  /[?&;](?:password|pwd|(?:access|private)_token)=(?<secret>[^&;#\\)]+)/dgi,
];
/** What code and manuals write where a password would go. */
const STAND_INS = [
  /^\$([a-z_]+|[A-Z_][A-Z\d_]*)$|^[$#%]?[{([]|\$\{|^%(s|v|\w+%)$|^[A-Z]+(_[A-Z]+)+$/,
  /^((my|your|the|db)[_-]?)?(pass(w(or)?d)?|token)$|^x-oauth-basic$|^[*.…x]+$|^.{1,3}$/i,
];

export function createKeys(known: Pick<Keys, "secrets">): Keys {
  const find = (text: string): Span[] => findSecrets(text, known.secrets());
  return {
    secrets: () => known.secrets(),
    find,
    redact(text, start = 0, end = text.length, spans = find(text)) {
      let shown = "";
      for (const [from, to] of spans) {
        if (to <= start || from >= end || start >= end) continue;
        shown += text.slice(start, from) + REDACTED;
        start = to;
      }
      return shown + text.slice(start, end);
    },
  };
}

function findSecrets(text: string, known: Iterable<string>): Span[] {
  const spans = [...findTokens(text), ...findInUrls(text), ...findPrivateKeys(text)];
  for (const { 1: key = "", indices } of text.matchAll(NAMED))
    if (indices?.[1] && !key.includes("EXAMPLE")) spans.push(indices[1]);
  for (const key of known)
    for (let at = text.indexOf(key); at !== -1; at = text.indexOf(key, at + key.length))
      spans.push([at, at + key.length]);

  const merged: Span[] = [];
  for (const [start, end] of spans.sort(([a], [b]) => a - b)) {
    const last = merged.at(-1);
    // A private key in a JSON string gets one placeholder.
    if (last && (start < last[1] || /^(\\+[rn])+$/.test(text.slice(last[1], start))))
      last[1] = Math.max(last[1], end);
    else merged.push([start, end]);
  }
  return merged;
}

function findTokens(text: string): Span[] {
  let content = "";
  /** Where each word ends in `content`, and how much later it stands in `text`. */
  const words: { end: number; shift: number }[] = [];
  for (const { 0: whole, 1: word, index } of text.matchAll(LONG_WORD)) {
    content += `\n${word}`;
    words.push({ end: content.length, shift: index + whole.length - content.length });
  }
  if (!content) return [];

  const found = Array.from(content.matchAll(MORE_TOKENS), ({ 0: token, index }): Span => [
    index,
    index + token.length,
  ]);
  const context = {
    createTranslator: () => (id: string) => id,
    // The AWS rule also reports account numbers, and gives the wrong range for what `NAMED` finds.
    report: ({ message, range }: { message: string; range: Span }) =>
      /^AWS(Account|Secret)/.test(message) || found.push(range),
  };
  for (const rule of rules) {
    if (UNUSED_RULES.test(rule.meta.id)) continue;
    const source = { content, filePath: "text", ext: "" };
    void rule.create(context as never, { enableIDScanRule: true }).file?.(source as never);
  }
  let word = 0;
  return found
    .sort(([a], [b]) => a - b)
    .filter((span) => !/^[a-z]+(-[a-z]+){3,}$/.test(content.slice(...span)))
    .map(([start, end]) => {
      while ((words[word]?.end ?? Infinity) < start) word++;
      const shift = words[word]?.shift ?? 0;
      return [start + shift, end + shift];
    });
}

function findInUrls(text: string): Span[] {
  const spans: Span[] = [];
  for (const { 1: address = "", index } of text.matchAll(ADDRESS)) {
    if (!/[@=]/.test(address)) continue;
    const start = text.indexOf(address, index);
    for (const { groups: { user, secret = "" } = {}, indices } of URL_SECRETS.flatMap((each) => [
      ...address.matchAll(each),
    ])) {
      const span = indices?.groups?.secret;
      if (span && secret !== user && !STAND_INS.some((each) => each.test(secret)))
        spans.push([start + span[0], start + span[1]]);
    }
  }
  return spans;
}
