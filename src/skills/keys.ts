import { t } from "../text/l10n";

/** The keys of the front matter, each with its help in Markdown. This file loads before the translations do. */
export const KEY_HELP = new Map([
  [
    "name",
    () =>
      t(
        "1 to 64 lowercase letters, digits and single hyphens, the same as the folder's name. `/name` starts the skill.",
      ),
  ],
  [
    "description",
    () =>
      t(
        "All that the model sees before it chooses the skill. Say what it does, **when to use it** in the words that people ask with, and when not to. 1 to 1,024 characters.",
      ),
  ],
  ["argument-hint", () => t('Shown after `/name` in the chat, as in `"[file] [format]"`. Put it in quotes.')],
  [
    "disable-model-invocation",
    () =>
      t(
        "`true` keeps the skill from the model until you type `/name`. For skills that deploy, publish or delete.",
      ),
  ],
  ["user-invocable", () => t("`false` takes the skill off the `/` list. The model can still load it.")],
  ["allowed-tools", () => t("Shown, never obeyed: a skill cannot grant itself permissions.")],
  ["license", () => t("The skill's licence, or the file that holds it. For readers only.")],
  ["compatibility", () => t("What the skill needs, such as programs or network access. For readers only.")],
  ["metadata", () => t("Keys of your own, such as `author` or `version`. For readers only.")],
]);
