// What is known of a command by its name alone.

const TASK =
  "(\\S*[:_-])?(tests?|build|lint|typecheck|type-check|tsc|check|ci|verify|compile|e2e)([:_-]\\S*)?";
const OPTIONS = "(-\\S+ (\\S+ )??)*?";

const RUNNERS = [
  `(npm|pnpm|yarn|bun) ${OPTIONS}(run |run-script )?(?!ci\\b)${TASK}`,
  "(npm|pnpm|yarn|bun) run ci|npm t",
  `(make|just|task|mise|rake|nx|turbo|composer|deno task)( run)? ${OPTIONS}${TASK}`,
  "make( -\\S+)*( all)?$",
  "(node|tsx) (-\\S+ )*(\\S+ )?--test",
  "(node|tsx|bun|python|ruby) (\\S*[._](test|spec)\\.\\w+|(\\S*/)?test_\\w+\\.py)",
  "deno (test|lint|check)",
  "jest|vitest|mocha|ava|tsc|vue-tsc|eslint|stylelint|oxlint|biome (check|lint|ci)|prettier .*--check",
  "playwright test|cypress run|(vite|next|ng|astro) (build|test|lint)",
  "pytest|py\\.test|unittest|tox|nox|mypy|pyright|flake8|pylint|ruff check|(black|ruff format) .*--check",
  "(python )?(\\S*/)?(manage\\.py test|run_?tests\\.py)",
  "cargo (\\+\\S+ )?(test|build|check|clippy|nextest run|fmt .*--check)",
  "go (test|build|vet)|golangci-lint run|staticcheck",
  "(mvnw?|gradlew?) (\\S+ )*\\S*(test|verify|build|check|compile|package)",
  "(dotnet|swift|zig|bazel|stack|cabal|sbt|flutter|dart|mix|meson|rails) (test|build|compile|analyze)",
  "ctest|ninja|cmake --build|rspec|rubocop|phpunit|phpstan|shellcheck",
].map((runner) => new RegExp(`^(${runner})( |$)`));

/** With one of these, an exit code of 0 says nothing about the code. */
const NOT_A_RUN =
  /^(--help|-h|--version|--list|--listTests|--collect-only|--co|--dry-run|--init|--showConfig|--watch|--watchAll)$/;
const LAUNCHER =
  /^((npx|bunx|uvx|(npm|pnpm|yarn) (exec|dlx))( -\S+)*|(uv|poetry|pipenv|pdm|hatch) run|bundle exec|python( -\d\S*)? -m) /;
/** These run a package's program when no script has its name. */
const SCRIPT_OR_PROGRAM = /^(yarn|pnpm) /;
const RUNNER_PREFIX_LENGTH = 300;
const RUNS_NO_TESTS =
  /\b(build|compile|lint|typecheck|type-check|tsc|vet|clippy|fmt|analyze|[a-z]+lint|biome|prettier|mypy|pyright|flake8|ruff|black|staticcheck|rubocop|phpstan|shellcheck|ninja|cargo check)\b|^make( -\S+)*( all)?$/;
const ONLY_INSPECTS = /lint|type-?check|--noEmit|--check|\b(vet|clippy|mypy|pyright|flake8|ruff check)\b/;
const ABOUT_TESTS = /test|spec\b|assert|verify|\bcheck(s\b|\b|_)|\be2e\b/i;

const setOf = (names: string): Set<string> => new Set(names.split(" "));

/** Those that read from a pipe and pass on some of it. */
export const FILTERS = setOf("tail head grep egrep fgrep rg sed awk cut sort uniq wc tee cat tr jq less nl");
export const BUILTINS = setOf(
  ": . [ alias break cd continue declare dirs echo exec exit export false getopts hash jobs kill let local mapfile popd printf " +
    "pushd pwd read readarray readonly return set shift shopt source test trap true type typeset ulimit umask unset wait",
);
const ONLY_READ = setOf(
  "basename bat cmp bc column date df diff dirname du expr file findstr journalctl ls more printenv ps readlink realpath seq sleep " +
    "stat strings tac tree which xxd yes yq zcat select sls",
);
const FILE_TOOLS = setOf("chmod cp curl find gh git glab ln mkdir mv patch rm rmdir tar touch unzip wget");
const CMDLET =
  /^(get|set|select|write|out|where|foreach|sort|format|measure|tee|new|remove|copy|move|test)-[a-z]+$/;

/** The same on every system: `C:\tools\NPM.cmd` is `npm`, and `py` and `python3.12` are `python`. */
export function programName(word = ""): string {
  const name = (word.split(/[/\\]/).at(-1) ?? "").toLowerCase().replace(/\.(cmd|exe|bat|ps1)$/, "");
  return /^(py|python[\d.]*)$/.test(name) ? "python" : name;
}

/** The words without `npx`, `python -m` and their like, and with the program under its plain name. */
export function withoutLauncher([program, ...args]: string[]): string[] {
  const words = [programName(program), ...args];
  const launcher = LAUNCHER.exec(words.slice(0, 8).join(" ").slice(0, RUNNER_PREFIX_LENGTH))?.[0];
  return launcher ? withoutLauncher(words.slice(launcher.split(" ").length - 1)) : words;
}

/** Bounded, since the patterns backtrack and the text is the model's. */
function opening(words: string[]): string {
  return withoutLauncher(words.slice(0, 30)).slice(0, 13).join(" ").slice(0, RUNNER_PREFIX_LENGTH);
}

/** Whether the words are one of the usual test, build, lint or type-check commands. */
export function isUsualCheck(words: string[]): boolean {
  if (words.some((word) => NOT_A_RUN.test(word) || word === "watch" || word.endsWith(":watch"))) return false;
  const text = opening(words);
  return [text, text.replace(SCRIPT_OR_PROGRAM, "")].some((each) =>
    RUNNERS.some((runner) => runner.test(each)),
  );
}

/** For a check: whether its name says that it only builds, lints or checks types. */
export function runsNoTests(words: string[]): boolean {
  const name = opening(words).split(" ").slice(0, 3).join(" ");
  return RUNS_NO_TESTS.test(name) && !/\b(test|pytest|unittest|jest|vitest|mocha|rspec)\b(?![/.])/.test(name);
}

/** For a check: whether its name says that it leaves nothing behind for other checks, as a build does. */
export function onlyInspects(words: string[]): boolean {
  return ONLY_INSPECTS.test(opening(words)) && !words.includes("--fix");
}

/** For a script: whether it is named as tests are, or asserts. */
export function isNamedLikeTests(words: string[]): boolean {
  const [program = "", ...args] = words;
  if (args.some((word) => NOT_A_RUN.test(word) || word === "--check")) return false;
  const isInline = args.some((word) => /^(-[cep]|--eval)$/.test(word));
  if (isInline) return args.some((word) => /\bassert/.test(word));
  return [program, args.find((word) => !word.startsWith("-")) ?? ""].some((word) => ABOUT_TESTS.test(word));
}

/** Whether it only shows or moves what exists, so that a runner's summary in its output is no run of that runner. */
export function isReader(words: string[]): boolean {
  const [first = "", second = ""] = words;
  // `bin/test` is a project's own program.
  if (/[/\\]/.test(first) && !/^\/(usr\/)?bin\//.test(first)) return false;
  const name = programName(first);
  if (name === "xargs") return words.slice(1).some((word) => word !== "xargs" && isReader([word]));
  return (
    name === "" ||
    [FILTERS, BUILTINS, ONLY_READ, FILE_TOOLS].some((names) => names.has(name)) ||
    CMDLET.test(name) ||
    second === "logs"
  );
}

/** Whether PowerShell runs it itself, and so leaves the exit code of the last program alone. */
export function isPowerShellsOwn([program]: string[]): boolean {
  return (
    CMDLET.test(programName(program)) || /^(echo|cd|pwd|select|sls|exit|\$.*)$/.test(programName(program))
  );
}

/** For a filter: whether it may exit before the end of its input. */
export function quitsEarly([program, ...args]: string[]): boolean {
  if (/^([ef]?grep|rg)$/.test(programName(program)))
    return args.some((word) => /^-[a-zA-Z]*[qml]|^--(quiet|silent|max-count)/.test(word));
  return (
    programName(program) === "head" ||
    (/^(sed|awk)$/.test(programName(program)) && args.some((word) => /(\b|\d)q\b|exit/.test(word)))
  );
}

/** For a reader: whether it may print a file, such as an old log. */
export function showsFiles([program]: string[]): boolean {
  return FILTERS.has(programName(program)) || /^(type|get-content|git|gh|curl)$/.test(programName(program));
}

/** Whether it is known to change no file but by a redirection, and nothing that a check depends on. */
export function changesNothing(words: string[]): boolean {
  const [name, args] = [programName(words[0]), words.slice(1)];
  if (!isReader(words) || ["source", ".", "tee", "xargs"].includes(name)) return false;
  if (name === "git")
    return /^(status|diff|log|show|add|grep|branch|rev-parse|ls-files)$/.test(args[0] ?? "");
  if (name === "sort") return !args.some((word) => /^-(\w*|-)o/.test(word));
  if (name === "sed" || name === "awk" || name === "yq") return !args.some((word) => /^-(\w*|-)i/.test(word));
  return !FILE_TOOLS.has(name) && !/^(set|out|tee|new|remove|copy|move)-(?!string|location)/.test(name);
}

/** Whether its exit code says that something is so. A `grep` that shows part of a pipe's text does not. */
export function isAssertion(words: string[], readsPipe: boolean): boolean {
  if (!isReader(words)) return false;
  const has = (flag: RegExp): boolean => words.slice(1).some((word) => flag.test(word));
  switch (programName(words[0])) {
    case "test":
    case "[":
    case "diff":
    case "cmp":
      return true;
    case "grep":
    case "egrep":
    case "fgrep":
    case "rg":
      return !readsPipe || has(/^(-[a-zA-Z]*q[a-zA-Z]*|--quiet|--silent)$/);
    case "jq":
      return has(/^(-[a-z]*e[a-z]*|--exit-status)$/);
    case "curl":
      return has(/^(-[a-zA-Z]*f[a-zA-Z]*|--fail.*)$/);
    case "git":
      return words[1] === "grep" || has(/^--(exit-code|check)$/) || (words[1] === "diff" && has(/^--quiet$/));
    default:
      return false;
  }
}

const INSTALL =
  /^(sudo |python[\d.]* -m |uv )?(npm|pnpm|yarn|bun|pip3?|uv|poetry|bundle|gem|composer|cargo|apt-get|apt|brew) (i|install|ci|add|sync|update|upgrade|rebuild)( |$)/;

export type InstallPlace = "node_modules" | "anywhere";

/** Where the command installs packages, if it does. */
export function installPlace(words: string[]): InstallPlace | undefined {
  if (!INSTALL.test(words.slice(0, 4).join(" "))) return undefined;
  const isLocal =
    /^(npm|pnpm|yarn|bun)$/.test(words[0] ?? "") && !words.some((word) => /^(-g|--global)$/.test(word));
  return isLocal ? "node_modules" : "anywhere";
}
