import { cpSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { openEditor, type OpenEditor } from "./editor/open";
import { createProfile, readSettings, updateSettings, type Profile } from "./editor/profile";
import { buildExtension } from "./extension";
import { choiceOf, findReadyModel, type ModelChoice } from "./model/choice";
import { serveWithLlama } from "./model/llama";
import { ensureWeights } from "./model/weights";
import { reasonOf, UsageError } from "./system/errors";
import { makeScratchFolder, PROJECT_ROOT, startingFolder } from "./system/paths";
import { lastLines } from "./system/processes";

const EXAMPLE = "cart";

export async function main(args: string[]): Promise<number> {
  const ownFolder = parseFolder(args);
  const model = await findReadyModel();
  if (model) console.log(`Model: ${model.description}.`);
  await buildExtension();

  const scratch = makeScratchFolder("start");
  const profile = createProfile(join(scratch, "profile"), model?.settings);
  // Only the example is known to be safe. For any other folder the editor asks, as it always does.
  const editor = await openEditor(profile, ownFolder ?? copyExample(scratch), ownFolder === undefined);
  if (!model) void provideLocalModel(profile, editor);

  const code = await editor.exited;
  if (code !== 0) throw new Error(`The editor ended with exit code ${code}.${lastLines(editor)}`);
  return 0;
}

function parseFolder([name, ...rest]: string[]): string | undefined {
  if (name === undefined) return undefined;
  if (rest.length > 0 || name.startsWith("-")) throw new UsageError("Usage: npm start [-- FOLDER]");
  const folder = resolve(startingFolder(), name);
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UsageError(`${folder} is not a folder. Name one, or none to open the example.`);
  }
  return folder;
}

function copyExample(scratch: string): string {
  const copy = join(scratch, EXAMPLE);
  cpSync(join(PROJECT_ROOT, "examples", EXAMPLE), copy, { recursive: true });
  console.log(`Workspace: ${copy}, a copy of examples/${EXAMPLE} that is removed when this command ends.`);
  return copy;
}

async function provideLocalModel(profile: Profile, editor: OpenEditor): Promise<void> {
  try {
    if (!process.env.TALLY_GGUF) console.log("There is no ANTHROPIC_API_KEY and no local model server.");
    const model = choiceOf(await serveWithLlama(await ensureWeights()));
    if (!selectUnlessUserChose(profile, model)) {
      console.log(`${model.description} is ready. To use it, set ${JSON.stringify(model.settings)}.`);
      return;
    }
    const reload = editor.followsSettingsFile ? "" : " If the editor is open already, reload its page.";
    console.log(`Model: ${model.description}.${reload}`);
  } catch (error) {
    console.log(`No model could be had: ${reasonOf(error)}`);
    console.log(
      "The editor stays open, and its chat offers ways to get one. Or run this again with ANTHROPIC_API_KEY " +
        "set, with Ollama, LM Studio or llama.cpp running, or with TALLY_GGUF naming a GGUF file.",
    );
  }
}

// A download takes minutes, in which the user may have set up a model in the chat.
function selectUnlessUserChose(profile: Profile, model: ModelChoice): boolean {
  try {
    const current = readSettings(profile);
    if (Object.keys(model.settings).some((setting) => current[setting])) return false;
  } catch {
    // The user has written comments into the file, which writing it back would lose.
    return false;
  }
  updateSettings(profile, model.settings);
  return true;
}
