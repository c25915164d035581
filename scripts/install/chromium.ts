import { join } from "node:path";
import { reasonOf } from "../system/errors";
import { findProgram, programFromVariable } from "../system/programs";
import { findApt, installWithApt } from "./apt";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge"];
const USUAL_PLACES = [
  "/Applications/Chromium.app/Contents/MacOS/Chromium",
  "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
  "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
  ...[process.env.PROGRAMFILES, process.env["PROGRAMFILES(X86)"], process.env.LOCALAPPDATA].flatMap((root) =>
    root
      ? [
          join(root, "Google/Chrome/Application/chrome.exe"),
          join(root, "Microsoft/Edge/Application/msedge.exe"),
        ]
      : [],
  ),
];
const ADVICE = "Install Chromium or Chrome, or set TALLY_CHROMIUM to its path.";

/** The path of a Chromium-based browser. Only root can have one installed. */
export async function ensureChromium(): Promise<string> {
  const installed = programFromVariable("TALLY_CHROMIUM") ?? findProgram(NAMES, USUAL_PLACES);
  if (installed) return installed;

  const apt = findApt();
  if (!apt) throw new Error(`No browser was found. ${ADVICE}`);
  await installWithApt(apt, "Chromium", ["chromium"]).catch((error: unknown) => {
    throw new Error(`Chromium could not be installed. ${ADVICE} ${reasonOf(error)}`);
  });
  const browser = findProgram(NAMES);
  if (!browser) throw new Error(`apt-get put no browser on PATH. ${ADVICE}`);
  return browser;
}
