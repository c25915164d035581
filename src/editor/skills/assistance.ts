import * as path from "node:path";
import * as vscode from "vscode";
import { catalogTokens } from "../../skills/catalog";
import { KEY_HELP } from "../../skills/keys";
import type { LintTarget } from "../../skills/skill";
import { estimateTokens } from "../../text/tokens";
import { editorRange, isSkillDocument, SKILL_FILES, skillIn } from "./documents";
import type { Library } from "./library";

const { Property, Snippet, Value, Variable } = vscode.CompletionItemKind;
const ARGUMENTS_HELP = vscode.l10n.t(
  "Stands for the text after `/name`, or for what the model passes. Without it, that text is added at the end.",
);

/** What follows the colon when a key is completed. */
const VALUE_SNIPPETS: Record<string, string> = {
  description: "${1:What it does}. Use when ${2:the situation}. Not for ${3:a near miss}.",
  "argument-hint": '"[${1:file}]"',
  "disable-model-invocation": "true",
  "user-invocable": "false",
};

/** Completion and hover in `SKILL.md`. The editor completes links to side files by itself. */
export function registerSkillAssistance({ subscriptions }: vscode.ExtensionContext, library: Library): void {
  const withSkill =
    <Result>(provide: (skill: LintTarget, document: vscode.TextDocument, at: vscode.Position) => Result) =>
    async (document: vscode.TextDocument, at: vscode.Position) => {
      const skill = isSkillDocument(document, library) ? await skillIn(document) : undefined;
      return skill && provide(skill, document, at);
    };
  subscriptions.push(
    vscode.languages.registerCompletionItemProvider(
      SKILL_FILES,
      { provideCompletionItems: withSkill(complete) },
      "$",
    ),
    vscode.languages.registerHoverProvider(SKILL_FILES, { provideHover: withSkill(hover) }),
  );
}

function complete(
  skill: LintTarget,
  document: vscode.TextDocument,
  at: vscode.Position,
): vscode.CompletionItem[] {
  const before = document.lineAt(at).text.slice(0, at.character);
  const back = (typed: string): vscode.Range => new vscode.Range(at.translate(0, -typed.length), at);
  const { header } = skill;
  if (header && at.line >= header.start.line && at.line < header.end.line) {
    const hasColon = document.lineAt(at).text.includes(":");
    if (/^[\w-]*$/.test(before)) return hasColon ? [] : keyItems(skill, back(before));
    return valueItems(skill, before, at, back);
  }

  const variable = /\$[A-Z]*$/i.exec(before)?.[0];
  if (!variable) return [];
  const documentation = new vscode.MarkdownString(ARGUMENTS_HELP);
  return [{ label: "$ARGUMENTS", kind: Variable, documentation, range: back(variable) }];
}

function keyItems({ fields, file }: LintTarget, range: vscode.Range): vscode.CompletionItem[] {
  return [...KEY_HELP]
    .filter(([key]) => !fields.some((field) => field.key === key))
    .map(([key, help], index) => {
      const insertText = new vscode.SnippetString(`${key}: ${VALUE_SNIPPETS[key] ?? ""}`);
      if (key === "name") insertText.appendText(path.basename(path.dirname(file)));
      const documentation = new vscode.MarkdownString(help());
      return { label: key, kind: Property, insertText, documentation, range, sortText: `${index}` };
    });
}

function valueItems(
  { fields, file }: LintTarget,
  before: string,
  at: vscode.Position,
  back: (typed: string) => vscode.Range,
): vscode.CompletionItem[] {
  const key = fields.findLast(({ keyRange }) => keyRange.start.line <= at.line)?.key;
  if (key === "description") {
    // Only where a sentence starts, or the list would pop up at every word.
    if (!/(:|\.|>-?) +(U|Us|Use|N|No|Not)?$/.test(before)) return [];
    return [
      ["Use when", "the situation"],
      ["Not for", "a near miss"],
    ].map(([label = "", prompt]) => ({
      label,
      kind: Snippet,
      insertText: new vscode.SnippetString(`${label} \${1:${prompt}}.`),
    }));
  }
  const typed = /: +([\w-]*)$/.exec(before)?.[1];
  if (typed === undefined) return [];
  const isSwitch = key === "disable-model-invocation" || key === "user-invocable";
  const values = key === "name" ? [path.basename(path.dirname(file))] : isSwitch ? ["true", "false"] : [];
  return values.map((label) => ({ label, kind: Value, range: back(typed) }));
}

function hover(
  skill: LintTarget,
  document: vscode.TextDocument,
  at: vscode.Position,
): vscode.Hover | undefined {
  const variable = document.getWordRangeAtPosition(at, /\$ARGUMENTS/);
  if (variable) return new vscode.Hover(ARGUMENTS_HELP, variable);
  const field = skill.fields.find(({ keyRange }) => editorRange(keyRange).contains(at));
  const help = field && KEY_HELP.get(field.key)?.();
  if (!field || !help) return undefined;
  const cost = vscode.l10n.t(
    "About {0} tokens in every chat's catalog, and {1} when the skill is loaded.",
    catalogTokens(skill),
    estimateTokens(skill.body),
  );
  const hasCost = field.key === "description" && skill.modelInvocable;
  return new vscode.Hover(hasCost ? [help, cost] : help, editorRange(field.keyRange));
}
