import * as path from "node:path";
import * as vscode from "vscode";
import { discoverSkills } from "../../skills/discover";
import { skillHomes, type SkillScope } from "../../skills/homes";
import { DEFAULT_SKILL_SETTINGS } from "../../skills/settings";
import type { Skill } from "../../skills/skill";
import { soon } from "../timing";
import { readSkillSettings } from "./settings";
import { contains, watchHomes } from "./watch";

const SETTLE_MS = 150;

/** The skills on disk, as the views share them. Nothing is read or watched until one of them asks. */
export interface Library {
  /** The result of the latest scan. */
  skills(): Promise<readonly Skill[]>;
  /** Scans again. Use it before acting on the list, as watchers miss some changes. */
  refresh(): Promise<readonly Skill[]>;
  /** A skill, or a file beside one, may have changed. */
  onChange: vscode.Event<void>;
  /** Whether the file lies in a folder in which skills are looked for. */
  holds(file: string): boolean;
  /** Why the default folders are used instead of the setting's. */
  settingsError?: string;
}

export function createLibrary({ extensionPath, subscriptions }: vscode.ExtensionContext): Library {
  const changed = new vscode.EventEmitter<void>();
  let latest: Promise<readonly Skill[]> | undefined;
  let isQueued = false;
  /** A watcher has fired, perhaps for a side file, which a scan does not compare. */
  let isTouched = false;
  const watcher = watchHomes(touch);

  function scope(): SkillScope {
    let settings = DEFAULT_SKILL_SETTINGS;
    try {
      settings = readSkillSettings();
      library.settingsError = undefined;
    } catch (error) {
      library.settingsError = (error as Error).message;
    }
    // Not through links, so that paths are those of the editor's documents and file events.
    const roots = (vscode.workspace.workspaceFolders ?? []).flatMap(({ uri }) =>
      uri.scheme === "file" ? [uri.fsPath] : [],
    );
    return {
      workspace: { roots, trusted: vscode.workspace.isTrusted },
      settings,
      installFolder: extensionPath,
    };
  }

  async function scan(before: readonly Skill[] | undefined): Promise<readonly Skill[]> {
    const wasTouched = isTouched;
    isQueued = isTouched = false;
    const now = scope();
    await watcher.follow(skillHomes(now));
    const skills = await discoverSkills(now);
    if (!before) return skills;
    if (!wasTouched && areSame(before, skills)) return before;
    changed.fire();
    return skills;
  }

  const refreshSoon = soon(() => latest && void library.refresh(), SETTLE_MS);
  function touch(): void {
    isTouched = true;
    refreshSoon();
  }

  const library: Library = {
    onChange: changed.event,
    skills: () => latest ?? library.refresh(),
    refresh() {
      // One scan at a time, and all who ask during it share the next.
      if (latest && isQueued) return latest;
      isQueued = true;
      return (latest = Promise.resolve(latest).then(scan));
    },
    holds: (file) => skillHomes(scope()).some((home) => contains(home.path, file)),
  };
  subscriptions.push(
    changed,
    watcher,
    vscode.workspace.onDidSaveTextDocument(({ uri }) => {
      if (/^(skill\.md|routing\.ya?ml)$/i.test(path.basename(uri.fsPath))) touch();
    }),
    vscode.workspace.onDidRenameFiles(refreshSoon),
    vscode.workspace.onDidChangeConfiguration(
      (event) => event.affectsConfiguration("tally.skills") && touch(),
    ),
    vscode.workspace.onDidChangeWorkspaceFolders(refreshSoon),
    vscode.workspace.onDidGrantWorkspaceTrust(refreshSoon),
    vscode.window.onDidChangeWindowState(({ focused }) => focused && refreshSoon()),
  );
  return library;
}

function areSame(before: readonly Skill[], after: readonly Skill[]): boolean {
  return (
    before.length === after.length &&
    before.every(({ file, text, state }, index) => {
      const other = after[index];
      return (
        file === other?.file && text === other.text && JSON.stringify(state) === JSON.stringify(other.state)
      );
    })
  );
}
