import ts from "typescript";

/** Which arguments of each function are messages. The others fill the placeholders, in order. */
const MESSAGE_ARGUMENTS = { t: [0], "vscode.l10n.t": [0], tParts: [0], tCount: [1, 2] };
const SPOKEN_ATTRIBUTES = /^(title|placeholder|label|alt|data-title|aria-(label|description|valuetext))$/;

const placeholdersIn = (text) => [...new Set(text.match(/\{\w+\}/g))].sort().join(" ");

/** The messages of a source file, what is wrong with its calls, and the words that its JSX shows untranslated. */
export function scanSource(file, text) {
  const source = ts.createSourceFile(file, text, ts.ScriptTarget.Latest, true);
  const found = { messages: [], faults: [], bareWords: [] };
  const at = (node) => `${file}:${source.getLineAndCharacterOfPosition(node.getStart()).line + 1}`;

  function scanCall(call, positions) {
    const given = call.arguments.length - positions.length;
    const expected = placeholdersIn(Array.from({ length: given }, (_, index) => `{${index}}`).join(""));
    for (const position of positions) {
      const message = call.arguments[position];
      if (!message || !ts.isStringLiteralLike(message)) {
        found.faults.push(`${at(call)}: the message is not a literal`);
        continue;
      }
      found.messages.push(message.text);
      // English may spell out a count of one.
      if (placeholdersIn(message.text + (position === 1 ? "{0}" : "")) !== expected)
        found.faults.push(`${at(call)}: the placeholders do not match the arguments`);
    }
  }

  function visit(node) {
    const name = ts.isCallExpression(node) && node.expression.getText().replace(/\s/g, "");
    if (Object.hasOwn(MESSAGE_ARGUMENTS, name)) scanCall(node, MESSAGE_ARGUMENTS[name]);
    const isSpoken =
      ts.isStringLiteral(node) &&
      ts.isJsxAttribute(node.parent) &&
      SPOKEN_ATTRIBUTES.test(node.parent.name.getText());
    if ((isSpoken || ts.isJsxText(node)) && /[a-z]{2}/i.test(node.text))
      found.bareWords.push(`${at(node)}: ${node.text.trim()}`);
    ts.forEachChild(node, visit);
  }
  visit(source);
  return found;
}

/** `english` maps each key that is in use to its English text. */
export function translationFaults(english, translated) {
  const targetsIn = (text) => (text.match(/\]\([^)]*\)|`#[\w.]+#`/g) ?? []).sort().join(" ");
  const faults = Object.entries(english).flatMap(([key, text]) => {
    const translation = Object.hasOwn(translated, key) ? translated[key] : "";
    if (!translation.trim()) return `missing: ${key}`;
    if (placeholdersIn(translation) !== placeholdersIn(text)) return `other placeholders: ${key}`;
    return targetsIn(translation) === targetsIn(text) ? [] : `other links: ${key}`;
  });
  const unused = Object.keys(translated).filter((key) => !Object.hasOwn(english, key));
  return [...faults, ...unused.map((key) => `unused: ${key}`)];
}
