import * as path from "node:path";
import type { Launch } from "./transport";

const SECRET_NAME =
  /key|token|secret|passw|auth(?!or(?!iz))|credential|cookie|(^|[_-])(pat|pass|pwd|dsn|sig)$/i;
const RANDOM_WORD = /^(?=.*\d)(?=.*[a-z])(?=.*[a-z\d]{16})[\w+=.-]{20,}$/i;
/** These decide what code runs, so an approval must show their values. */
const LOADS_CODE = /^((BASH_)?ENV|(DY)?LD_.*|PYTHON.*|.*(PATH|LIB|OPTS?|OPTIONS))$/i;
const PLAIN_HEADER = /^(accept.*|content-type|user-agent|origin|.*-version)$/i;

/** Not every value is hidden: a folder's name, say, would then be blanked out of every file that the model reads. */
export function isSecret(name: string, value: string): boolean {
  if (path.isAbsolute(value) || /^(\.\.?[\\/]|https?:)/.test(value)) return false;
  return SECRET_NAME.test(name) || (RANDOM_WORD.test(value) && !LOADS_CODE.test(name));
}

/** `variables` are those of the user's environment that went into the launch. */
export function secretsIn(launch: Launch, variables: Map<string, string>): string[] {
  const isRemote = "url" in launch;
  const urls = (isRemote ? [launch.url] : [...launch.args, ...Object.values(launch.env)]).flatMap((text) =>
    URL.canParse(text) ? new URL(text) : [],
  );
  const named = [
    ...variables,
    ...urls.flatMap(({ searchParams }) => [...searchParams]),
    ...(isRemote ? [] : [...Object.entries(launch.env), ...flagsIn(launch.args)]),
  ];
  const headers = isRemote ? Object.entries(launch.headers).filter(([name]) => !PLAIN_HEADER.test(name)) : [];
  return [...named.filter(([name, value]) => isSecret(name, value)), ...headers]
    .map(([, value]) => value.trim().replace(/^(bearer|basic|token) +/i, ""))
    .concat(urls.map(({ password }) => password))
    .filter((value) => value && !value.includes("${input:"));
}

/** `--token X` and `--token=X`. */
function flagsIn(args: string[]): [string, string][] {
  return args.flatMap((arg, index): [string, string][] => {
    const [, name, value = args[index + 1] ?? ""] = /^--([\w-]+)(?:=(.*))?$/s.exec(arg) ?? [];
    return name && SECRET_NAME.test(name) && !value.startsWith("-") ? [[name, value]] : [];
  });
}
