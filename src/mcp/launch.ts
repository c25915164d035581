import { homedir } from "node:os";
import * as path from "node:path";
import { parseEnv } from "node:util";
import * as z from "zod";
import { quote, quoteWhole } from "../text/quote";
import { isMissing, readTypedFile } from "../workspace/files";
import { describeIssue, type Input, withoutNulls } from "./config-file";
import { mapValues } from "./schema";
import { isSecret, secretsIn } from "./secrets";
import type { Launch } from "./transport";

export interface Recipe {
  /** An input that `answers` lacks stays as it is written. */
  launch(answers?: Map<string, string>): Launch;
  secrets(answers?: Map<string, string>): string[];
  /** The launch as shown for approval, without the values that come from the user's own environment. */
  summary: string;
  inputs: Input[];
  timeoutMs: number;
  /** It has VS Code's `sandboxEnabled`. Tally has no sandbox for it, so the user must agree to do without. */
  wantsSandbox: boolean;
  /** The only tools to offer. */
  only?: string[];
}

const DEFAULT_TIMEOUT_S = 120;
const MAX_ENV_FILE_BYTES = 64 * 1024;
const VARIABLE = /\$\{([^${}]*)\}/g;

const scalar = z.union([z.string(), z.number(), z.boolean()], "expected text").transform(String);
// Other agents share these files, so unknown keys are ignored.
const entrySchema = z.object({
  type: z.string().optional(),
  command: z.string().trim().min(1).optional(),
  args: z.array(scalar).default([]),
  env: z.record(z.string(), scalar.nullable()).default({}),
  envFile: z.string().optional(),
  cwd: z.string().default("."),
  url: z.string().trim().optional(),
  headers: z.record(z.string(), scalar).default({}),
  timeoutSeconds: z.number().positive().max(3600).default(DEFAULT_TIMEOUT_S),
  tools: z.array(z.string()).optional(),
  disabled: z.boolean().optional(),
  sandboxEnabled: z.boolean().default(false),
});
type ServerEntry = z.infer<typeof entrySchema>;

/** `roots` starts with the folder that the entry belongs to. Rejects with the cause and the fix. */
export async function recipeFor(
  raw: unknown,
  declared: Input[],
  roots: [string, ...string[]],
): Promise<Recipe> {
  const { data: entry, error } = entrySchema.safeParse(withoutNulls(raw));
  if (error) throw new Error(describeIssue(error));
  requireOneTransport(entry);
  const inputs = new Map<string, Input>();
  const fromEnvironment = new Map<string, string>();

  function valueOf(name: string, whole: string, answers?: Map<string, string>): string {
    if (name.startsWith("input:")) {
      const id = name.slice("input:".length);
      inputs.set(id, inputFor(id, declared));
      return answers?.get(id) ?? whole;
    }
    const [, vsCodeStyle, variable, fallback] = /^(env:)?(\w+)(?::-(.*))?$/s.exec(name) ?? [];
    if (variable === undefined) throw new Error(`Tally does not know ${quote(whole)}. Write its value.`);
    // VS Code takes one that is not set for empty, and Claude Code for a mistake.
    const value = process.env[variable] || (fallback ?? process.env[variable] ?? (vsCodeStyle && ""));
    if (value === undefined)
      throw new Error(`The variable ${variable} is not set. Set it, or write \${${variable}:-DEFAULT}.`);
    fromEnvironment.set(variable, value);
    return value;
  }
  const expander = (other: (name: string, whole: string) => string) => (text: string) =>
    text.replace(VARIABLE, (whole, name: string) => placeNamed(name, roots) ?? other(name, whole));

  const envFile = entry.command && entry.envFile && expander(valueOf)(entry.envFile);
  const fromFile = envFile ? await readEnvFile(path.resolve(roots[0], envFile)) : {};

  function build(expand: (text: string) => string, fileValues: Record<string, string>): Launch {
    const { command, args, env, cwd, url = "", headers } = entry as ServerEntry;
    if (!command) return { url: expand(url), headers: mapValues(headers, expand) };
    const home = (text: string): string => text.replace(/^~(?=$|[\\/])/, "${userHome}");
    return {
      command: expand(home(command)),
      args: args.map(expand),
      env: { ...fileValues, ...mapValues(env, (value) => expand(value ?? "")) },
      cwd: path.resolve(roots[0], expand(home(cwd))),
    };
  }
  const launch: Recipe["launch"] = (answers) =>
    build(
      expander((name, whole) => valueOf(name, whole, answers)),
      fromFile,
    );
  // This finds the inputs, and any variable that has no value.
  launch();
  const masked = Object.entries(fromFile).map(([name, value]): [string, string] => [
    name,
    isSecret(name, value) ? "(a secret from envFile)" : value,
  ]);
  const wantsSandbox = entry.sandboxEnabled && !!entry.command;
  return {
    launch,
    wantsSandbox,
    secrets: (answers) => [
      ...secretsIn(launch(answers), fromEnvironment),
      ...[...inputs.values()].flatMap(({ id, password }) => (password && answers?.get(id)) || []),
    ],
    summary:
      summaryOf(
        build(
          expander((_, whole) => whole),
          Object.fromEntries(masked),
        ),
      ) + (wantsSandbox ? '\nSandbox: none, although it has "sandboxEnabled"' : ""),
    inputs: [...inputs.values()],
    timeoutMs: entry.timeoutSeconds * 1000,
    only: entry.tools?.includes("*") ? undefined : entry.tools,
  };
}

function requireOneTransport({ type, command, url }: ServerEntry): void {
  if (type?.toLowerCase() === "sse")
    throw new Error(
      'Tally does not speak the old SSE transport. Give its streamable URL, with "type": "http".',
    );
  if (!command === !url) throw new Error('It needs either "command" or "url". Give exactly one.');
  if (type !== undefined && !(command ? /^(stdio|local)$/i : /^(streamable[-_]?)?http$/i).test(type))
    throw new Error(`Its "type" cannot be ${quote(type)}. Write "${command ? "stdio" : "http"}".`);
}

function placeNamed(name: string, roots: string[]): string | undefined {
  if (name === "userHome") return homedir();
  if (name === "/" || name === "pathSeparator") return path.sep;
  const [isFolder, basename, folder] = /^workspace(?:Folder|Root)(Basename)?(?::(.+))?$/.exec(name) ?? [];
  const root = isFolder && roots.find((each) => folder === undefined || path.basename(each) === folder);
  return root && basename ? path.basename(root) : root;
}

/** The user's settings have nowhere to declare an input. */
function inputFor(id: string, declared: Input[]): Input {
  const input = declared.find((each) => each.id === id) ?? { id, type: "promptString", password: true };
  if (input.type === "promptString" || (input.type === "pickString" && input.options?.length)) return input;
  throw new Error(
    `The input ${quote(id)} cannot be asked for. Make it a promptString, or a pickString with options.`,
  );
}

async function readEnvFile(file: string): Promise<Record<string, string>> {
  try {
    return parseEnv(await readTypedFile(file, MAX_ENV_FILE_BYTES)) as Record<string, string>;
  } catch (error) {
    const why = isMissing(error) ? "There is no such file. Create it." : (error as Error).message;
    throw new Error(`Its envFile ${quote(file, 200)} cannot be read. ${why}`, { cause: error });
  }
}

function summaryOf(launch: Launch): string {
  // A word that could pass for two, or for another line, is quoted.
  const word = (text: string): string => (/^[!#-~]+$/.test(text) ? text : quoteWhole(text));
  const pairs = (values: Record<string, string>, joint: string): string[] =>
    Object.entries(values).map(([name, value]) => word(name) + joint + word(value));
  const lines =
    "url" in launch
      ? [`URL: ${word(launch.url)}`, ...pairs(launch.headers, ": ").map((pair) => `Header: ${pair}`)]
      : [
          `Command: ${[launch.command, ...launch.args].map(word).join(" ")}`,
          `Folder: ${word(launch.cwd)}`,
          ...pairs(launch.env, "=").map((pair) => `Variable: ${pair}`),
        ];
  return lines.join("\n");
}
