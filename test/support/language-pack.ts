import { writeFileSync } from "node:fs";
import { join } from "node:path";

/**
 * Registers a language pack that translates nothing. It is enough for the editor to take that language and load each
 * extension's translations, while the editor's own words, which the tests go by, stay English.
 */
export function writeLanguagePack(userDataDir: string, locale: string): void {
  const vscode = join(userDataDir, "main.i18n.json");
  writeFileSync(vscode, JSON.stringify({ contents: {} }));
  // With no extension named, the editor fails to list any extension at all.
  const extensions = [{ extensionIdentifier: { id: "test.language-pack" }, version: "1.0.0" }];
  const pack = { hash: "empty", label: locale, extensions, translations: { vscode } };
  writeFileSync(join(userDataDir, "languagepacks.json"), JSON.stringify({ [locale]: pack }));
}
