import { REDACTED, SHORTEST_SECRET } from "../transcript/log";
import { KEY_VARIABLES } from "../workspace/processes/environment";

/** The servers' secrets, which no chat may show, and the models' keys, which no server may get. */
export interface Keyring {
  secrets(): string[];
  hide(secrets: string[]): void;
  addModelKey(key: string | undefined): void;
  redact: (text: string) => string;
  holdsModelKey: (text: string) => boolean;
}

export function createKeyring(): Keyring {
  const secrets = new Set<string>();
  const modelKeys = new Set<string>();
  const add = (to: Set<string>, values: string[]): void =>
    values.filter(({ length }) => length >= SHORTEST_SECRET).forEach((value) => to.add(value));
  add(
    modelKeys,
    KEY_VARIABLES.map((name) => process.env[name]?.trim() ?? ""),
  );
  return {
    secrets: () => [...secrets].filter((secret) => !modelKeys.has(secret)),
    // A server that echoes its settings does so as JSON.
    hide: (values) => add(secrets, [...values, ...values.map((value) => JSON.stringify(value).slice(1, -1))]),
    addModelKey: (key = "") => add(modelKeys, [key]),
    redact: (text) =>
      [...secrets, ...modelKeys].reduce((rest, each) => rest.replaceAll(each, REDACTED), text),
    holdsModelKey: (text) => [...modelKeys].some((key) => text.includes(key)),
  };
}
