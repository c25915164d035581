import { withoutLauncher } from "./names";

// What the arguments of the usual tools mean.

interface Grammar {
  /** Flags that change what is printed or when the tool gives up, and not what a pass proves. */
  output: string;
  /** Those of them that take a value. */
  outputWithValue?: string;
  filters?: string;
  /** Its bare words pick tests by name. */
  takesNames?: boolean;
}

const JEST: Grammar = {
  output:
    "--verbose --silent --ci --runInBand -i --bail --no-cache --coverage --no-coverage --run --forceExit",
  outputWithValue: "--reporter --reporters --maxWorkers --testTimeout --outputFile",
  filters: "-t --testNamePattern --testPathPattern --testPathPatterns",
};
const DJANGO: Grammar = {
  output: "--failfast --noinput -b --buffer",
  outputWithValue: "-v --verbosity --parallel",
  filters: "-k",
};

/** In any other program, a flag may mean anything. */
export const GRAMMARS: Record<string, Grammar> = {
  pytest: {
    output: "-q -v -s -x -l --quiet --verbose --no-header --exitfirst --disable-warnings --showlocals",
    outputWithValue: "--tb --color --maxfail --durations --junitxml --junit-xml --timeout -r -n",
    filters: "-k --deselect",
  },
  unittest: { output: "-v -q -f -b --verbose --failfast --buffer discover", filters: "-k" },
  "manage.py test": DJANGO,
  "node --test": {
    output: "",
    outputWithValue: "--test-reporter --test-reporter-destination --test-concurrency --test-timeout",
    filters: "--test-name-pattern --test-skip-pattern",
  },
  mocha: {
    output: "--bail -b --exit --parallel --full-trace",
    outputWithValue: "-R --reporter -t --timeout",
    filters: "-g --grep -f --fgrep",
  },
  jest: JEST,
  vitest: { ...JEST, output: `${JEST.output} run` },
  "bun test": {
    output: "--bail --coverage",
    outputWithValue: "--timeout",
    filters: "-t --test-name-pattern",
  },
  "playwright test": {
    output: "--quiet -x",
    outputWithValue: "--reporter --workers --timeout",
    filters: "-g --grep",
  },
  "go test": {
    output: "-v -json -cover -failfast",
    outputWithValue: "-count -timeout -coverprofile -p",
    filters: "-run -skip",
  },
  "cargo test": {
    output: "-q -v --quiet --verbose --no-fail-fast -- --nocapture",
    outputWithValue: "--color --test-threads",
    takesNames: true,
  },
  rspec: { output: "--fail-fast -b", outputWithValue: "-f --format", filters: "-e --example" },
  "dotnet test": { output: "--nologo", outputWithValue: "-v --verbosity -l --logger", filters: "--filter" },
  mvn: { output: "-q -B --quiet --batch-mode -e", filters: "-Dtest" },
  gradle: { output: "-q -i --info --stacktrace", outputWithValue: "--console", filters: "--tests" },
  tsc: { output: "--pretty" },
  eslint: { output: "--quiet --cache", outputWithValue: "-f --format" },
  "ruff check": { output: "-q --quiet", outputWithValue: "--output-format" },
  mypy: { output: "--pretty --show-error-codes" },
};

export function grammarOf(invoked: string[]): { tool: string; grammar: Grammar; args: string[] } | undefined {
  let words = withoutLauncher(invoked);
  if (words[0] === "python" && /manage\.py$/.test(words[1] ?? "")) words = ["manage.py", ...words.slice(2)];
  if (words[0] === "node" && words.includes("--test"))
    words = ["node", "--test", ...words.slice(1).filter((word) => word !== "--test")];
  const program = (words[0] ?? "").replace(/^py\.test$/, "pytest").replace(/^(mvn|gradle)w$/, "$1");
  const tool = [`${program} ${words[1]}`, program].find((each) => Object.hasOwn(GRAMMARS, each));
  const grammar = GRAMMARS[tool ?? ""];
  return tool && grammar ? { tool, grammar, args: words.slice(tool.split(" ").length) } : undefined;
}

/** Whether the tool will stop at a failure, and leave the later tests unrun. */
export function bails(tool: string, args: string[]): boolean {
  if (tool === "cargo test") return !args.includes("--no-fail-fast");
  const short = {
    pytest: /^-[qvsl]*x[qvsl]*$/,
    mocha: /^-b$/,
    unittest: /^-[vqb]*f/,
    "playwright test": /^-x$/,
  }[tool];
  return args.some((word) => short?.test(word) || /^--?(bail|exitfirst|maxfail|fail-?fast)\b/.test(word));
}
