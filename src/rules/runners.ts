import { posix } from "node:path";

const TASK =
  "(\\S*[:_-])?(tests?|build|lint|typecheck|type-check|tsc|check|ci|verify|compile|e2e)([:_-]\\S*)?";
const OPTIONS = "(-\\S+ (\\S+ )??)*?";

const RUNNERS = [
  `(npm|pnpm|yarn|bun) ${OPTIONS}(run |run-script )?(?!ci\\b)${TASK}`,
  "(npm|pnpm|yarn|bun) run ci|npm t",
  `(make|just|task|rake|nx|turbo|composer|deno task)( run)? ${OPTIONS}${TASK}`,
  "make( -\\S+)*( all)?$",
  "(node|tsx) (-\\S+ )*(\\S+ )?--test",
  "deno (test|lint|check)",
  "jest|vitest|mocha|ava|tsc|vue-tsc|eslint|stylelint|oxlint|biome (check|lint|ci)|prettier .*--check",
  "playwright test|cypress run|(vite|next|ng|astro) (build|test|lint)",
  "pytest|py\\.test|unittest|tox|nox|mypy|pyright|flake8|pylint|ruff check|(black|ruff format) .*--check",
  "python[\\d.]* manage\\.py test",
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
  /^((npx|bunx|uvx|(npm|pnpm|yarn) (exec|dlx))( -\S+)*|(uv|poetry|pipenv|pdm|hatch) run|bundle exec|python[\d.]* -m|yarn|pnpm) /;
const RUNNER_PREFIX_LENGTH = 300;

/** Whether the words are one of the usual test, build, lint or type-check commands. */
export function isUsualCheck([program = "", ...args]: string[]): boolean {
  if (args.some((word) => NOT_A_RUN.test(word) || word === "watch" || word.endsWith(":watch"))) return false;
  // Bounded, since the patterns backtrack and the text is the model's.
  let text = [posix.basename(program), ...args.slice(0, 12)].join(" ").slice(0, RUNNER_PREFIX_LENGTH);
  while (!RUNNERS.some((runner) => runner.test(text))) {
    if (!LAUNCHER.test(text)) return false;
    text = text.replace(LAUNCHER, "");
  }
  return true;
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
