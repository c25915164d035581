import { existsSync, lstatSync, readlinkSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { textIn } from "../workspace/files";
import { findProgram } from "../workspace/processes/environment";
import { isWithin, throughLinks } from "../workspace/workspace";

// What a sandboxed command sees of the machine, apart from the workspace. All that is not named here is not there at all,
// which is what keeps out the user's keys, other projects, and the sockets of Docker and the SSH agent.

const SYSTEM =
  "/usr /bin /sbin /lib /lib32 /lib64 /etc /opt /sys /snap /nix/store /gnu/store /run/current-system /home/linuxbrew /var/lib/dpkg /var/cache/fontconfig".split(
    " ",
  );
/** Root can read these without any privilege. */
export const SYSTEM_SECRETS =
  "shadow shadow- gshadow gshadow- sudoers sudoers.d ssh ssl/private pki/tls/private letsencrypt security/opasswd krb5.keytab NetworkManager/system-connections wireguard apt/auth.conf apt/auth.conf.d kubernetes rancher docker environment"
    .split(" ")
    .map((name) => `/etc/${name}`);

/** In the home folder, or where these variables say. They can be read. */
const TOOLCHAINS = (
  ".nvm .fnm .volta .deno .bun/bin .pyenv .rbenv .rvm .gem/ruby .asdf .sdkman .jdks .rustup .cargo/bin sdk .nix-profile " +
  ".local/share/uv/python .local/share/uv/tools .local/share/mise .local/share/fnm .local/share/pipx .local/pipx " +
  ".local/share/virtualenvs .virtualenvs .tool-versions .config/mise/config.toml .config/git/ignore .config/git/attributes .gitignore_global"
).split(" ");
const TOOLCHAIN_VARIABLES =
  /^(RUSTUP_HOME|GOROOT|JAVA_HOME|DOTNET_ROOT|NVM_DIR|PYENV_ROOT|VIRTUAL_ENV|CONDA_PREFIX|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE)$/;
/** Those that may be a link to a toolchain elsewhere. */
const LANGUAGES = ["node", "npm", "python3", "go", "cargo", "java", "ruby", "dotnet", "bash", "zsh", "pwsh"];

/** Commands read the user's own, and what they write there stays in the sandbox. */
const CACHES = (
  ".npm/_cacache .npm/_npx .yarn/berry .bun/install .local/share/pnpm .cargo/registry .cargo/git go/pkg .m2/repository .m2/wrapper " +
  ".gradle/caches .gradle/wrapper .nuget/packages .cache/go-build .cache/pip .cache/uv .cache/yarn .cache/node .cache/deno " +
  ".cache/pypoetry .cache/pre-commit .cache/ms-playwright .cache/puppeteer .cache/Cypress"
).split(" ");
const CACHE_VARIABLES =
  /^(GOCACHE|GOMODCACHE|CARGO_TARGET_DIR|npm_config_cache|PIP_CACHE_DIR|UV_CACHE_DIR)$/i;
/** These begin empty, and can be written. */
const PRIVATE =
  ".cache .npm .yarn .cargo go .m2 .gradle .nuget .dotnet .local/state .local/share/pnpm .config/go .config/configstore".split(
    " ",
  );
/** Commands get a copy that has no credentials. */
const SETTINGS =
  ".gitconfig .config/git/config .npmrc .yarnrc .yarnrc.yml .cargo/config.toml .config/go/env .config/pip/pip.conf .pip/pip.conf .config/uv/uv.toml".split(
    " ",
  );
/** The variables that put one of those folders elsewhere. */
const MOVED_BY = {
  ".cargo": "CARGO_HOME",
  go: "GOPATH",
  ".cache": "XDG_CACHE_HOME",
  ".config": "XDG_CONFIG_HOME",
  ".local/share": "XDG_DATA_HOME",
  ".gradle": "GRADLE_USER_HOME",
};

export interface Machine {
  home: string;
  /** Links such as /bin, by where they are. */
  links: [path: string, target: string][];
  system: string[];
  toolchains: string[];
  caches: string[];
  private: string[];
  settings: string[];
}

export function surveyMachine(): Machine {
  const home = throughLinks(homedir());
  const inHome = (name: string): string => {
    const [folder = "", variable = ""] =
      Object.entries(MOVED_BY).find(([each]) => `${name}/`.startsWith(`${each}/`)) ?? [];
    const moved = process.env[variable]?.split(":")[0];
    return moved && isAbsolute(moved) ? join(moved, name.slice(folder.length)) : join(home, name);
  };
  const named = (variables: RegExp): string[] =>
    Object.entries(process.env).flatMap(([name, value = ""]) =>
      variables.test(name) && isAbsolute(value) ? resolve(value) : [],
    );
  /** A variable or PATH may name the home folder, or the one that holds every program's temporary files. */
  const isNarrow = (place: string): boolean =>
    !isWithin(throughLinks(place), home) && !/^\/(tmp|run|var(\/tmp|\/run)?)$/.test(place);
  const present = (places: string[]): string[] =>
    [...new Set(places)].filter((place) => existsSync(place) && isNarrow(place));

  const system = SYSTEM.filter((place) => existsSync(place));
  const links = system.filter((place) => dirname(place) === "/" && lstatSync(place).isSymbolicLink());
  const folders = [
    ...(process.env.PATH ?? "")
      .split(":")
      .filter(isAbsolute)
      .map((folder) => resolve(folder)),
    ...LANGUAGES.flatMap((name) => findProgram(name) ?? []).map((program) => dirname(throughLinks(program))),
  ];
  const toolchains = present([
    ...TOOLCHAINS.map(inHome),
    ...named(TOOLCHAIN_VARIABLES),
    ...folders.flatMap(installationOf),
  ]);
  const settings = present(SETTINGS.map(inHome));
  return {
    home,
    links: links.map((place) => [place, readlinkSync(place)]),
    system: system.filter((place) => !links.includes(place)),
    toolchains: toolchains.filter(
      (place) =>
        ![...system, ...toolchains].some((outer) => outer !== place && isWithin(outer, place)) &&
        !system.includes(place),
    ),
    caches: present([...CACHES.map(inHome), ...named(CACHE_VARIABLES)]),
    private: [...new Set([...PRIVATE.map(inHome), ...named(CACHE_VARIABLES)])].filter(isNarrow),
    settings: [...settings, ...present(settings.flatMap((file) => includedBy(file, home)))],
  };
}

/** A folder of programs, with what they need beside it. The folder above may be a whole project of the user's. */
export function installationOf(folder: string): string[] {
  const above = dirname(folder);
  if (!/^s?bin$/.test(basename(folder))) return [folder];
  const isToolchain = ["conda-meta", "pyvenv.cfg", "include/node", "pkg/tool", "lib/modules"].some((sign) =>
    existsSync(join(above, sign)),
  );
  const isShared = basename(above) === ".local" || isWithin(above, homedir());
  return isToolchain && !isShared
    ? [above]
    : [folder, ...["lib", "lib64", "libexec", "include"].map((name) => join(above, name))];
}

/** Git's settings may have the user's name in another file. */
function includedBy(file: string, home: string): string[] {
  const paths = [...textIn(file).matchAll(/^\s*path\s*=\s*"?([^"\r\n]+)/gm)].map(([, path = ""]) =>
    path.trim(),
  );
  return /git/.test(file) ? paths.map((path) => resolve(dirname(file), path.replace(/^~/, home))) : [];
}
