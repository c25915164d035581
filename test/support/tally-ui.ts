import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { emulateTheme } from "./axe";
import { startModelServer } from "./model-server";
import { watchTests } from "./recovery";
import { onCleanup, until } from "./scratch";
import { openWorkbench, WINDOW } from "./workbench";

export const UI_KEY = "made-up-key-for-the-browser";
export const UI_TIMEOUT_MS = 120_000;
const PALETTE_MS = 5000;
/** The activity bar ignores a click that comes within 300 ms of the last one on the same icon. */
const DOUBLE_CLICK_MS = 400;

/** The installed extension in a real workbench, with a scripted model. Call `cleanUp` after the last test. */
export async function openTally({
  folder,
  settings = {},
  restricted = false,
  connected = true,
  env = {},
  extensions = [],
  locale = undefined,
}) {
  const server = await startModelServer([], { key: UI_KEY });
  onCleanup(server.close);
  const workbench = await openWorkbench({
    folder,
    restricted,
    locale,
    settings: {
      "window.autoDetectColorScheme": true,
      "window.dialogStyle": "custom",
      "workbench.editor.enablePreview": false,
      ...(connected && { "tally.baseUrl": server.url }),
      ...settings,
    },
    env: { ...(connected && { TALLY_API_KEY: UI_KEY }), ...env },
    extensions,
  });
  onCleanup(workbench.close);
  const { page } = workbench;
  page.setDefaultTimeout(60_000);

  const chat = page.frameLocator('iframe.webview[src*="purpose=webviewView"]').frameLocator("#active-frame");
  const chatBar = page.locator(".part.auxiliarybar");
  const icon = page.locator('.activitybar [role="tab"]', { has: page.locator('a[aria-label^="Tally"]') });
  let iconClickedAt = 0;
  async function clickIcon() {
    await page.waitForTimeout(Math.max(iconClickedAt + DOUBLE_CLICK_MS - Date.now(), 0));
    await icon.click();
    iconClickedAt = Date.now();
  }
  const input = page.locator(".quick-input-box input");
  const bundle = locale ? JSON.parse(readFileSync(`l10n/bundle.l10n.${locale}.json`, "utf8")) : {};
  const box = chat.getByLabel(bundle.Message ?? "Message");
  const sendButton = chat.getByRole("button", { name: bundle.Send ?? "Send" });
  const ui = {
    server,
    workbench,
    page,
    chat,
    tree: page.getByRole("tree", { name: /^Plan/ }),
    statusBar: page.locator(".statusbar"),
    log: chat.getByRole("log"),
    dialog: page.locator(".monaco-dialog-box"),
    /** Of the open quick pick. */
    rows: page.locator(".quick-input-list .monaco-list-row"),

    /** The editor's own files whose path matches. */
    stored: (pattern = /./) =>
      readdirSync(workbench.userDataDir, { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map(({ parentPath, name }) => join(parentPath, name))
        .filter((file) => pattern.test(file)),
    transcript() {
      const [pointer] = ui.stored(/chats.current$/);
      return join(dirname(pointer), readFileSync(pointer, "utf8"));
    },
    isFocusInComposer: () =>
      chat.locator(".composer").evaluate((it) => document.hasFocus() && it.contains(document.activeElement)),

    /** Shows the chat on the right, and Tally's trees on the left. */
    async showChat() {
      if ((await icon.getAttribute("aria-selected")) !== "true") await clickIcon();
      else if (!(await chatBar.isVisible())) await ui.command("Tally: Show Chat");
      // A tooltip of the activity bar would lie over the trees.
      await page.mouse.move(640, 300);
      await box.waitFor();
    },
    /** Closes the chat's side bar, and puts the Explorer in place of the trees. */
    async hideChat() {
      const explorer = page.locator(".explorer-folders-view");
      if (!(await explorer.isVisible())) await page.locator('.activitybar a[aria-label^="Explorer"]').click();
      await explorer.waitFor();
      await chatBar.getByRole("button", { name: /^Hide Secondary Side Bar/ }).click();
      await chatBar.waitFor({ state: "hidden" });
    },
    async drag(from, to) {
      await page.mouse.move(...from);
      await page.mouse.down();
      await page.mouse.move(...to, { steps: 2 });
      await page.mouse.up();
    },
    /** Drags the side bar's edge. The trees are closed for as long as the chat leaves no room for them. */
    async resizeChat(width) {
      const treesFit = width <= page.viewportSize().width - 600;
      const trees = page.locator(".part.sidebar");
      if (treesFit !== (await trees.isVisible())) await clickIcon();
      await trees.waitFor({ state: treesFit ? "visible" : "hidden" });
      const bar = await chatBar.boundingBox();
      await ui.drag([bar.x, bar.y + 15], [bar.x + bar.width - width, bar.y + 15]);
      await until(async () => Math.abs((await chat.locator("body").evaluate(() => innerWidth)) - width) <= 2);
    },
    async send(text, steps) {
      server.script.push(...steps);
      await box.fill(text);
      await until(() => sendButton.isEnabled());
      await box.press("Enter");
    },
    /** Waits until every scripted reply has been used and the task has ended. */
    async finished() {
      await until(() => server.script.length === 0);
      await sendButton.waitFor();
    },
    click: (name) => chat.getByRole("button", { name, exact: true }).last().click(),

    /** The editor closes the palette whenever it moves the focus, as it does a moment after a tab has closed. */
    async command(title) {
      const row = ui.rows.filter({ hasText: title }).first();
      await until(async () => {
        if (await input.isVisible()) await page.keyboard.press("Escape");
        // A page that has the focus would get the key first, and pass it on late.
        await ui.statusBar.click({ position: { x: 640, y: 10 } });
        await page.keyboard.press("F1");
        try {
          await input.fill(`>${title}`, { timeout: PALETTE_MS });
          await row.waitFor({ timeout: PALETTE_MS });
          // In one step with the check, so that no command can run twice.
          return await row.evaluate((it) => it.checkVisibility() && (it.click(), true), undefined, {
            timeout: PALETTE_MS,
          });
        } catch (error) {
          if (error.name !== "TimeoutError") throw error;
        }
      });
    },
    /** Finds and clicks in one step: a list that is still filling gives its rows to other items. */
    pick: (label) =>
      page.waitForFunction((label) => {
        const row = [...document.querySelectorAll<HTMLElement>(".quick-input-list .monaco-list-row")]
          .sort((a, b) => Number(a.dataset.index) - Number(b.dataset.index))
          .find((each) => each.checkVisibility() && each.textContent.toLowerCase().includes(label));
        (row?.querySelector<HTMLElement>(".monaco-checkbox") ?? row)?.click();
        return !!row;
      }, label.toLowerCase()),
    async type(title, text) {
      await page.locator(".quick-input-title", { hasText: title }).waitFor();
      await input.fill(text);
      await input.press("Enter");
    },
    /** The file dialog fills in its box by itself while it reads a folder, so typing may have to be repeated. */
    async choosePath(title, path) {
      const dialog = page.locator(".quick-input-title", { hasText: title });
      await dialog.waitFor();
      await until(async () => {
        if (!(await dialog.isVisible())) return true;
        if ((await input.inputValue()) !== path) await input.fill(path, { timeout: 1000 }).catch(() => {});
        else
          await page
            .locator(".quick-input-action")
            .getByText("OK")
            .first()
            .click({ timeout: 1000 })
            .catch(() => {});
        await page.waitForTimeout(300);
      });
    },
    toast: (text) => page.locator(".notification-list-item", { hasText: text }),

    /** The page of the open inspector or audit. */
    async panel(name) {
      const marker = { inspector: 'script[src$="inspector.js"]', audit: 'script[src$="audit.js"]' }[name];
      return until(async () => {
        for (const frame of page.frames()) {
          if (
            await frame
              .locator(`${marker}, .panel`)
              .count()
              .then(
                (found) => found === 2,
                () => false,
              )
          )
            return frame;
        }
      });
    },

    /** Ends the task, and drops scripted replies, dialogs, lists, notifications, tabs and the draft. */
    async reset() {
      server.script.length = 0;
      await emulateTheme(page, "light");
      await page.setViewportSize(WINDOW);
      await workbench.reload();
      // Files with unsaved typing open again at any time before this last stage of the editor's start.
      await page.waitForFunction(() => performance.getEntriesByName("code/LifecyclePhase/Eventually").length);
      await ui.command("View: Close All Editors");
      const discard = ui.dialog.getByRole("button", { name: "Don't Save" });
      await until(async () => {
        if (await discard.isVisible()) await discard.click();
        return (await page.locator(".tabs-container .tab").count()) === 0;
      });
      await ui.showChat();
      await box.fill("");
      for (const remove of (await chat.locator(".composer .chip button:has(.codicon-close)").all()).reverse())
        await remove.click();
      server.rejections.length = 0;
    },

    /** With TALLY_SCREENSHOTS set to a folder, saves the window there in each theme. */
    async screenshot(name, themes = ["light", "dark"]) {
      if (!process.env.TALLY_SCREENSHOTS) return;
      for (const theme of themes) {
        await emulateTheme(page, theme);
        await page.waitForTimeout(1500);
        await page.screenshot({ path: join(process.env.TALLY_SCREENSHOTS, `${name}-${theme}.png`) });
      }
      await emulateTheme(page, "light");
    },
  };
  onCleanup(watchTests(ui));
  await ui.showChat();
  return ui;
}
