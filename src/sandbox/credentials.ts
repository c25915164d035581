import type { Keys } from "../transcript/secrets";

const SECRET_VARIABLE =
  /TOKEN(?!IZER)|SECRET|PASSW|PASSPHRASE|CREDENTIAL|COOKIE|WEBHOOK|APIKEY|ACCESS_KEY|(^|_)(KEY|PAT|PASS|AUTH|DSN|SESSION)($|_)|_PWD$/i;
/** These lead to services of the user's, which are not there. */
const SERVICE_VARIABLE =
  /^(VSCODE_|DBUS_|DOCKER_HOST$|GIT_ASKPASS$|SSH_|GPG_AGENT|XDG_RUNTIME_DIR$|XAUTHORITY$|(WAYLAND_)?DISPLAY$|\w+_PROXY$)/i;
/** An ssh address keeps the bare name of its account, which git needs. */
const LOGIN_IN_URL = /(?<=:\/\/)(?!(?<=ssh:\/\/)[^/\s@:]+@)[^/\s@]+@/g;
/** A setting's name, with a value that is not taken from a variable. */
const CREDENTIAL_LINE =
  /^[^=\n]*(_auth\w*|authToken|authIdent|token|password|extraheader|secret)["']?\s*[=:\s]\s*(?!["']?\$\{)\S.*$/gim;

/** A file of settings, less what would let a command act as the user. */
export function withoutCredentials(text: string): string {
  return text.replace(CREDENTIAL_LINE, "").replace(LOGIN_IN_URL, "");
}

/** The environment of a sandboxed command, whose way out is the proxy at this port. */
export function confinedEnvironment(
  env: NodeJS.ProcessEnv,
  keys: Pick<Keys, "find">,
  proxyPort: number,
): NodeJS.ProcessEnv {
  const kept = Object.entries(env).filter(
    ([name, value = ""]) =>
      !(SECRET_VARIABLE.test(name) && !name.startsWith("GIT_CONFIG_KEY_")) &&
      !SERVICE_VARIABLE.test(name) &&
      !/:\/\/[^/\s@]+@/.test(value) &&
      keys.find(value).length === 0,
  );
  const proxy = `http://127.0.0.1:${proxyPort}`;
  const network = { HTTP_PROXY: proxy, HTTPS_PROXY: proxy, NO_PROXY: "localhost,127.0.0.1,::1,0.0.0.0" };
  return {
    ...Object.fromEntries(kept),
    ...network,
    ...Object.fromEntries(Object.entries(network).map(([name, value]) => [name.toLowerCase(), value])),
    NODE_USE_ENV_PROXY: "1",
    TMPDIR: "/tmp",
    // Each would ask about a host, or write where it cannot, for nothing that the command is run for.
    ...{
      npm_config_update_notifier: "false",
      PIP_DISABLE_PIP_VERSION_CHECK: "1",
      DO_NOT_TRACK: "1",
      NEXT_TELEMETRY_DISABLED: "1",
    },
    DOTNET_CLI_TELEMETRY_OPTOUT: "1",
    // Git's packs are read-only, so what it fetches must stay loose.
    GIT_CONFIG_PARAMETERS:
      `${env.GIT_CONFIG_PARAMETERS ?? ""} 'fetch.unpackLimit=1000000' 'gc.auto=0' 'maintenance.auto=false'`.trim(),
  };
}
