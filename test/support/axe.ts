import assert from "node:assert/strict";
import axe from "axe-core";

/** Each theme, with the class that the editor gives a page's body under it. */
const THEMES = {
  light: "vscode-light",
  dark: "vscode-dark",
  contrast: "vscode-high-contrast:not(.vscode-high-contrast-light)",
  "contrast-light": "vscode-high-contrast-light",
};

/** Has a workbench that follows the system's colours, as `openTally`'s does, change its theme. */
export const emulateTheme = (page, theme) =>
  page.emulateMedia({
    colorScheme: theme.endsWith("light") ? "light" : "dark",
    forcedColors: theme.startsWith("contrast") ? "active" : "none",
  });

/** Fails on any serious or critical finding of axe in a webview, such as `ui.chat` or `await ui.panel("audit")`. */
export async function assertAccessible(webview, themes = Object.keys(THEMES)) {
  const body = webview.locator("body");
  // The page's policy forbids a script tag, but not what the debugger evaluates.
  const frame = await (await body.elementHandle()).ownerFrame();
  if (!(await frame.evaluate("'axe' in window"))) await frame.evaluate(axe.source);
  const findings = [];
  for (const theme of themes) {
    await emulateTheme(body.page(), theme);
    await webview.locator(`body.${THEMES[theme]}`).waitFor();
    const { violations } = await frame.evaluate(`{
      // A webview is transparent, and axe would take white for the editor's colour behind it.
      const behind = document.querySelector(".panel") ? "editor" : "sideBar";
      document.body.style.background = "var(--vscode-" + behind + "-background, var(--vscode-editor-background))";
      axe.run({ resultTypes: ["violations"], iframes: false });
    }`);
    for (const { id, impact, nodes } of violations) {
      if (impact !== "serious" && impact !== "critical") continue;
      for (const { html, failureSummary } of nodes)
        findings.push(`${theme}: ${id}: ${html}\n${failureSummary}`);
    }
  }
  await emulateTheme(body.page(), "light");
  assert.ok(findings.length === 0, findings.join("\n\n"));
}
