import * as z from "zod";
import { GAUGE_NAMES } from "../block/lines";
import { CONTEXT_MODES } from "../context/assemble";
import { STRATEGIES } from "../context/delivery";
import { DEFAULT_MODEL, type Endpoint, HTTP_PROVIDERS } from "../models/endpoint";
import type { Price } from "../models/catalogue";
import { EFFORTS } from "../models/profile";
import { APPROVAL_MODES } from "../permissions/decide";
import { DEFAULT_SKILL_SETTINGS, type SkillSettings } from "../skills/settings";
import { parseDuration } from "../text/time";
import { priceSchema } from "../transcript/events";
import { SHELL_CHOICES } from "../workspace/processes/shell";

// Every setting is declared here. The editor's reader, the flags of `tally run` and their usage follow from it, and
// `npx tsx scripts/settings-manifest.ts` writes package.json. The description is `setting.ID` in package.nls.json.

export interface Setting<Schema extends z.ZodType = z.ZodType> {
  /** Follows `tally.`. */
  id: string;
  /** From what settings.json holds to what the code uses. */
  schema: Schema;
  default: z.input<Schema>;
  /** Its place on the editor's settings page. */
  order: number;
  /** Each choice has a description too, `setting.ID.CHOICE`. */
  describesChoices?: true;
  flag?: Flag<z.output<Schema>>;
}

export type Flag<Value> = {
  /** Such as `--max-turns N`. */
  usage: string;
  help: string;
} & (
  | { choices: readonly Value[] }
  /** `parse` gives nothing for text that is not what the flag `takes`. */
  | { takes: string; parse(text: string): Value | undefined }
);

/** Checks the default and the flag against the schema's types. */
const setting = <Schema extends z.ZodType>(declared: Setting<Schema>): Setting<Schema> => declared;

const count = z.int().min(1);
const dollars = z.number().min(0);
const DEFAULT_TURNS = 100;
const MAX_VERIFY_SECONDS = 86_400;

/** Each is a field of `AgentSettings`. */
const FOR_THE_AGENT = {
  model: setting({
    id: "model",
    schema: z.string().transform((id) => id.trim() || DEFAULT_MODEL),
    default: DEFAULT_MODEL,
    order: 1,
    flag: {
      usage: "--model ID",
      help: `default: ${DEFAULT_MODEL}`,
      takes: "a model's id",
      parse: (id) => id.trim() || DEFAULT_MODEL,
    },
  }),
  approval: setting({
    id: "approvalMode",
    schema: z.enum(APPROVAL_MODES),
    default: "ask",
    order: 3,
    describesChoices: true,
    flag: { usage: "--approve MODE", help: "what may be done unasked", choices: APPROVAL_MODES },
  }),
  maxTurns: setting({
    id: "maxTurns",
    schema: count,
    default: DEFAULT_TURNS,
    order: 4,
    flag: {
      usage: "--max-turns N",
      help: `the turns that the task may take (default: ${DEFAULT_TURNS})`,
      takes: "a whole number from 1",
      parse: (text) => (/^[1-9]\d{0,8}$/.test(text) ? Number(text) : undefined),
    },
  }),
  /** In dollars, for a task. */
  spendLimit: setting({
    id: "spendLimit",
    schema: dollars.transform((limit) => limit || undefined),
    default: 0,
    order: 4,
  }),
  prices: setting({
    id: "prices",
    schema: z.record(z.string(), priceSchema),
    default: {},
    order: 4,
  }),
  effort: setting({
    id: "effort",
    schema: z.enum(["default", ...EFFORTS]).transform((level) => (level === "default" ? undefined : level)),
    default: "default",
    order: 5,
    flag: { usage: "--effort LEVEL", help: "how hard the model thinks", choices: EFFORTS },
  }),
  strategy: setting({
    id: "status.strategy",
    schema: z.enum(STRATEGIES),
    default: "auto",
    order: 6,
    describesChoices: true,
    flag: { usage: "--strategy NAME", help: "how the status block is delivered", choices: STRATEGIES },
  }),
  gaugesOff: setting({
    id: "status.gauges",
    // A name that is not a gauge is marked in settings.json, but stops no task.
    schema: z
      .object(Object.fromEntries(GAUGE_NAMES.map((name) => [name, z.boolean().optional()])))
      .meta({ additionalProperties: false })
      .transform((isOn) => GAUGE_NAMES.filter((name) => isOn[name] === false)),
    default: Object.fromEntries(GAUGE_NAMES.map((name) => [name, true])),
    order: 7,
    flag: {
      usage: "--gauges-off A,B",
      help: "leave these gauges out of the status block",
      takes: `some of: ${GAUGE_NAMES.join(", ")}`,
      parse: (text) => z.array(z.enum(GAUGE_NAMES)).safeParse(text.trim().split(/\s*,\s*/)).data,
    },
  }),
  verifyTimeoutS: setting({
    id: "verifyTimeoutSeconds",
    schema: z.number().min(1).max(MAX_VERIFY_SECONDS),
    default: 600,
    order: 8,
    flag: {
      usage: "--verify-timeout 10m",
      help: "how long a verify command, or a check that Tally runs, may take",
      takes: "a time with a unit, such as 90s, 10m or 1h30m, and 24h at most",
      parse(text) {
        const seconds = (parseDuration(text) ?? Infinity) / 1000;
        return seconds <= MAX_VERIFY_SECONDS ? seconds : undefined;
      },
    },
  }),
  runsChecks: setting({
    id: "runChecks",
    schema: z.boolean(),
    default: true,
    order: 8,
    flag: {
      usage: "--run-checks MODE",
      help: "whether Tally runs the project's checks when the model is done: on (default), off",
      takes: "on or off",
      parse: (text) => (/^(on|off)$/.test(text) ? text === "on" : undefined),
    },
  }),
  profile: setting({
    id: "modelProfile",
    schema: z
      .strictObject({
        prefixBound: z.boolean(),
        adaptiveThinking: z.boolean(),
        maxOutputTokens: count,
        contextWindow: count,
        images: z.boolean(),
      })
      .partial(),
    default: {},
    order: 9,
  }),
  shell: setting({
    id: "shell",
    schema: z.enum(SHELL_CHOICES),
    default: "auto",
    order: 10,
    flag: { usage: "--shell NAME", help: "what runs the commands", choices: SHELL_CHOICES },
  }),
  contextMode: setting({
    id: "context.mode",
    schema: z.enum(CONTEXT_MODES),
    default: "retrieve",
    order: 13,
    describesChoices: true,
    flag: { usage: "--context-mode MODE", help: "what stays in view in a long chat", choices: CONTEXT_MODES },
  }),
};

/** The editor and the command line use these themselves, or make `endpoint` and `skills` of them. */
const FOR_THE_HOST = {
  provider: setting({
    id: "provider",
    schema: z.enum([...HTTP_PROVIDERS, "editor"]),
    default: "anthropic",
    order: 0,
    describesChoices: true,
    flag: {
      usage: "--provider NAME",
      help: "the protocol",
      choices: HTTP_PROVIDERS,
    },
  }),
  baseUrl: setting({
    id: "baseUrl",
    schema: z.string(),
    default: "",
    order: 2,
    flag: {
      usage: "--base-url URL",
      help: "default: ANTHROPIC_BASE_URL or OPENAI_BASE_URL, else the vendor's API",
      takes: "a URL",
      parse: (url) => url,
    },
  }),
  workspaceId: setting({ id: "workspaceId", schema: z.string().trim(), default: "", order: 2 }),
  servers: setting({
    id: "servers",
    schema: z.array(
      z.object({ provider: z.enum(HTTP_PROVIDERS), url: z.string(), model: z.string().optional() }),
    ),
    default: [],
    order: 2,
  }),
  notifications: setting({ id: "notifications", schema: z.boolean(), default: true, order: 4 }),
  skillFolders: setting({
    id: "skills.folders",
    schema: z.array(z.string()),
    default: DEFAULT_SKILL_SETTINGS.folders,
    order: 11,
  }),
  disabledSkills: setting({
    id: "skills.disabled",
    schema: z.array(z.string()),
    default: DEFAULT_SKILL_SETTINGS.disabled,
    order: 12,
  }),
  mcpServers: setting({
    id: "mcp.servers",
    // src/mcp checks each entry by itself, so that a broken one does not stop the others.
    schema: z.record(
      z.string(),
      z.unknown().meta({
        type: "object",
        defaultSnippets: [
          { label: "%setting.mcp.servers.snippet.0%", body: { command: "$1", args: [] } },
          { label: "%setting.mcp.servers.snippet.1%", body: { url: "https://$1", headers: {} } },
        ],
      }),
    ),
    default: {},
    order: 14,
  }),
};

export const SETTINGS = { ...FOR_THE_AGENT, ...FOR_THE_HOST };

type AgentValues = {
  [Name in keyof typeof FOR_THE_AGENT]: z.output<(typeof FOR_THE_AGENT)[Name]["schema"]>;
};

export interface AgentSettings extends AgentValues {
  endpoint: Endpoint;
  /** As the server gives it. */
  reportedPrice?: Price;
  skills: SkillSettings;
}

export function defaultOf<Schema extends z.ZodType>(declared: Setting<Schema>): z.output<Schema> {
  return declared.schema.parse(declared.default);
}

/** The agent's settings, each as `read` gives it. */
export function agentValues(read: (declared: Setting) => unknown): AgentValues {
  const values = Object.entries(FOR_THE_AGENT).map(([name, declared]) => [name, read(declared)]);
  return Object.fromEntries(values) as AgentValues;
}

export const DEFAULT_SETTINGS: Omit<AgentSettings, "endpoint"> = {
  ...agentValues(defaultOf),
  skills: DEFAULT_SKILL_SETTINGS,
};
