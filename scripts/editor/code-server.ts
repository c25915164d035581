import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ensureCodeServer } from "../install/code-server";
import { withoutVariables } from "../system/environment";
import { runProcess, startProcess, waitUntilReady, type RunningProcess } from "../system/processes";
import { profileArguments, type Profile } from "./profile";

// These would override the address or the password, or hand the folder to an editor that is open.
const STEERING_VARIABLE = /^(PORT$|PASSWORD$|HASHED_PASSWORD$|LOG_LEVEL$|CODE_SERVER_|VSCODE_|ELECTRON_)/;

export interface CodeServerOptions {
  profile: Profile;
  env: NodeJS.ProcessEnv;
  vsix?: string;
  /** Without one, anyone on this machine can use the editor. */
  password?: string;
  trustEveryFolder: boolean;
  /** It counts only if the profile has a language pack for it. */
  locale?: string;
}

export interface CodeServer extends RunningProcess {
  origin: string;
}

export async function startCodeServer(options: CodeServerOptions): Promise<CodeServer> {
  const { profile, vsix, password } = options;
  const { node, entry } = await ensureCodeServer();
  const env = { ...withoutVariables(options.env, STEERING_VARIABLE), EXTENSIONS_GALLERY: "{}" };
  // In a file, the password is neither in the process list nor in a command's environment.
  const config = join(profile.folder, "code-server.yaml");
  const auth = password ? { auth: "password", password } : { auth: "none" };
  writeFileSync(config, JSON.stringify(auth), { mode: 0o600 });
  const common = [entry, "--config", config, ...profileArguments(profile)];

  if (vsix) await runProcess(node, [...common, "--install-extension", vsix, "--force"], { env });
  const flags = [
    "--bind-addr=127.0.0.1:0",
    "--disable-telemetry",
    "--disable-update-check",
    "--disable-proxy",
    ...(options.trustEveryFolder ? ["--disable-workspace-trust"] : []),
    ...(options.locale ? [`--locale=${options.locale}`] : []),
  ];
  const server = startProcess(node, [...common, ...flags], { env });
  const origin = await waitUntilReady(
    "code-server",
    server,
    90,
    () => /HTTP server listening on (http:\/\/[\d.]+:\d+)\//.exec(server.output())?.[1],
  );
  return { ...server, origin };
}

export function folderUrl(server: CodeServer, folder: string): string {
  return `${server.origin}/?folder=${encodeURIComponent(folder).replaceAll("%2F", "/")}`;
}
