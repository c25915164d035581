import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import * as path from "node:path";
import * as z from "zod";
import type { Unsent } from "../../agent/input/outbox";
import { t } from "../../text/l10n";
import { mentionSchema } from "../../transcript/attachments";
import { isMissing } from "../../workspace/files";

const VERSION = 1;

const attachedSchema = z.object({
  mentions: z.array(mentionSchema).optional(),
  allowed: z.array(z.string()).optional(),
  plansFirst: z.boolean().optional(),
});
const textSchema = z.object({ version: z.literal(VERSION), text: z.string() });
const restSchema = z.object({
  version: z.literal(VERSION),
  attached: attachedSchema,
  editing: z.object({ file: z.string(), seq: z.number() }).optional(),
  unsent: z.array(
    z.object({
      id: z.string(),
      message: attachedSchema.extend({ text: z.string() }),
      timeBudgetMs: z.number().optional(),
      due: z.enum(["now", "turn", "end", "held"]),
    }) satisfies z.ZodType<Unsent>,
  ),
});

/** All that is kept but the text in the box. */
type Kept = Omit<z.infer<typeof restSchema>, "version">;

export interface DraftStore {
  load(): Kept & { text: string };
  saveText(text: string): void;
  saveRest(rest: Kept): void;
}

function filesIn(folder: string): [text: string, rest: string] {
  return [path.join(folder, "text.json"), path.join(folder, "rest.json")];
}

function parseFile<Content>(file: string, schema: z.ZodType<Content>): Content {
  return schema.parse(JSON.parse(readFileSync(file, "utf8")));
}

/** Whether the folder holds anything of the user's. A file that cannot be read may. */
export function hasDraft(folder: string): boolean {
  function holds<Content>(
    file: string,
    schema: z.ZodType<Content>,
    test: (content: Content) => boolean,
  ): boolean {
    try {
      return test(parseFile(file, schema));
    } catch (error) {
      return !isMissing(error);
    }
  }
  const [textFile, restFile] = filesIn(folder);
  return (
    holds(textFile, textSchema, ({ text }) => text.trim() !== "") ||
    holds(restFile, restSchema, ({ attached, unsent }) => unsent.length > 0 || !!attached.mentions?.length)
  );
}

/** The text has a file of its own: it changes with every key, and the rest may hold megabytes of images. */
export function openDraftStore(folder: string, onProblem: (message: string) => void): DraftStore {
  const [textFile, restFile] = filesIn(folder);

  function read<Content>(file: string, schema: z.ZodType<Content>): Content | undefined {
    try {
      return parseFile(file, schema);
    } catch (error) {
      if (isMissing(error)) return undefined;
      const aside = `${file}.${Date.now()}.unread`;
      attempt(() => {
        renameSync(file, aside);
        onProblem(t("An earlier draft is damaged, or is from a newer Tally. It is kept in {0}.", aside));
      });
      return undefined;
    }
  }

  // Not left for later, as a reload gives no time to finish.
  const write = (file: string, content: object): void =>
    attempt(() => {
      mkdirSync(folder, { recursive: true });
      writeFileSync(`${file}.tmp`, JSON.stringify({ ...content, version: VERSION }), { mode: 0o600 });
      renameSync(`${file}.tmp`, file);
    });

  function attempt(action: () => void): void {
    try {
      action();
    } catch (error) {
      onProblem(
        t("The draft could not be saved, and may not outlast a reload: {0}", (error as Error).message),
      );
    }
  }

  return {
    load() {
      const { attached = {}, editing, unsent = [] } = read(restFile, restSchema) ?? {};
      return { attached, editing, unsent, text: read(textFile, textSchema)?.text ?? "" };
    },
    saveText: (text) => write(textFile, { text }),
    saveRest: (rest) => write(restFile, rest),
  };
}
