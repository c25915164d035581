import { join, resolve } from "node:path";
import type { Browser, Page } from "playwright-core";
import { launchBrowser } from "../../scripts/editor/browser";
import { folderUrl, startCodeServer, type CodeServer } from "../../scripts/editor/code-server";
import { addExtension, createProfile, updateSettings, type Settings } from "../../scripts/editor/profile";
import { testEnvironment } from "../../scripts/system/environment";
import { makeScratchFolder, removeFolder } from "../../scripts/system/paths";
import { writeLanguagePack } from "./language-pack";

/** Enough for a hook that calls `openWorkbench` on a busy machine. */
export const WORKBENCH_TIMEOUT_MS = 180_000;

export const WINDOW = { width: 1280, height: 800 };

export interface WorkbenchOptions {
  folder: string;
  /** Defaults to TALLY_VSIX, which `npm test` sets. */
  vsix?: string;
  /** The folders of other extensions to install. */
  extensions?: string[];
  /** User settings. */
  settings?: Settings;
  /** Added to the extension host's environment, which has no model variables otherwise. */
  env?: Record<string, string>;
  /** Opens the folder untrusted, in Restricted Mode. */
  restricted?: boolean;
  /** The display language, such as `zh-cn`. */
  locale?: string;
}

export interface Workbench {
  page: Page;
  url: string;
  userDataDir: string;
  /** Changes user settings and reloads, as code-server does not follow the file. `undefined` removes one. */
  updateSettings(changes: Settings): Promise<void>;
  reload(): Promise<void>;
  close(): Promise<void>;
}

/** A real VS Code workbench (code-server in headless Chromium) with its own home folder and profile. */
export async function openWorkbench(options: WorkbenchOptions): Promise<Workbench> {
  const { folder, vsix = process.env.TALLY_VSIX, settings, env, restricted, locale } = options;
  const scratch = makeScratchFolder("workbench");
  let server: CodeServer | undefined;
  let browser: Browser | undefined;
  const close = async () => {
    await browser?.close();
    await server?.stop();
    removeFolder(scratch);
  };

  try {
    const profile = createProfile(scratch, {
      "security.workspace.trust.startupPrompt": "never",
      ...settings,
    });
    for (const extension of options.extensions ?? []) addExtension(profile, extension);
    server = await startCodeServer({
      profile,
      vsix: vsix && resolve(vsix),
      env: { ...testEnvironment(join(scratch, "home")), ...env },
      trustEveryFolder: !restricted,
      locale,
    });
    if (locale) writeLanguagePack(profile.userDataDir, locale);
    browser = await launchBrowser();
    const page = await browser.newPage({ viewport: WINDOW });
    const url = folderUrl(server, resolve(folder));
    const load = async () => {
      await page.goto(url, { timeout: 90_000 });
      await page
        .locator(".monaco-workbench .activitybar a.action-label")
        .first()
        .waitFor({ timeout: 90_000 });
    };
    await load();
    return {
      page,
      url,
      userDataDir: profile.userDataDir,
      updateSettings: async (changes) => {
        updateSettings(profile, changes);
        await load();
      },
      reload: load,
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
