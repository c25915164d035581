import { type Line, mayBeCheck, type Script, type Site, soleRunner } from "../line";
import { BUILTINS, FILTERS, installPlace, programName, runsNoTests } from "../names";

/** What a traced line reports about one of its commands. */
export interface Probe {
  marksStart: boolean;
  marksEnd: boolean;
  /** Its words are reported as they expand. */
  expands: boolean;
  /** They hold nothing that may not become part of a check's name. */
  isNamedByValue: boolean;
  /** It does not start until Tally lets it. */
  waits: boolean;
  /** For a filter: the site whose output it reads, of which Tally gets a copy. */
  taps?: number;
}

/** These leave the place where their end would be marked, or change the shell's own descriptors. */
const NEVER_RETURN = new Set(["exit", "return", "break", "continue", "exec"]);
/** Expanding these twice would run a command twice, or give another value. */
const EXPANDS_ONCE = /\$\(|`|[<>]\(|\n|\$\{?([?_!]|S?RANDOM|BASHPID|PIPESTATUS)/;
const ZSH_ONLY = new Set(["{", "}", "repeat", "foreach"]);

/** Whether marks can be put in the script without its noticing. */
export function canTrace({ valid, shell, source, sites, functions }: Script): boolean {
  if (!valid || shell === "powershell" || shell === "cmd" || source.endsWith("\\")) return false;
  if (/BASH_(XTRACEFD|EXECUTION_STRING)|_tally/.test(source)) return false;
  // Shells other than bash name no descriptor above 9.
  if (shell !== "bash" && /\b[6-8][<>]|[<>]&[6-8]/.test(source)) return false;
  // Bash 5.2 loses a `;` that follows a here-document inside `$(…)`.
  if (sites.some(({ role, command }) => role === "program" && command.isCaptured && command.stdin.length > 0))
    return false;
  if (shell === "zsh" && differsInZsh(source, sites)) return false;
  return !sites.some(({ command: { words } }) => {
    const [program, options] = [words[0], words.slice(1).join(" ")];
    if (program === "trap") return /\b(DEBUG|RETURN)$/.test(options);
    if (program === "set" && /^$|(^| )-[a-z]*[vT]|verbose|functrace/.test(options)) return true;
    if ((program === "declare" || program === "typeset") && /^$|^-[a-z]*f/i.test(options)) return true;
    // Its functions, which would hold marks, are shown or handed to another shell.
    return (
      functions.length > 0 && /^(type |which |export -f|set -[a-z]*a|set -o allexport)/.test(words.join(" "))
    );
  });
}

function differsInZsh(source: string, sites: Site[]): boolean {
  // A condition leaves `$pipestatus` alone, which the marks around it would not.
  if (source.includes("pipestatus") && source.includes("[[")) return true;
  return sites.some(({ text, command: { words, pipedInto, pipeline } }) => {
    // A stage that is also redirected writes to both, or reads from both.
    const isDoubled =
      (pipedInto !== undefined && /[^2>]>/.test(text)) || (!!pipeline?.stage && text.includes("<"));
    return isDoubled || words.some((word) => ZSH_ONLY.has(word));
  });
}

/** Whether the command can be held before it starts, with its words as they will be. */
export function canHold(site: Site): boolean {
  const { source, inBackground, opensBackgroundAt, stdin } = site.command;
  const isInOrder = !inBackground || opensBackgroundAt !== undefined;
  return (
    !!source?.words.length &&
    site.role !== "group" &&
    isInOrder &&
    !stdin.length &&
    !EXPANDS_ONCE.test(site.text)
  );
}

export interface Wishes {
  /** The sites that a counter must admit each time. */
  counted: ReadonlySet<number>;
  /** Whether the line may be held while the workspace is scanned. */
  mayScan: boolean;
  mayTap: boolean;
}

/** The probes of a line by site, or none if its exit code says it all. */
export function chooseProbes(line: Line, wishes: Wishes): Map<number, Probe> {
  const probes = new Map<number, Probe>();
  const [only, second] = line.all;
  const isAlone = !second && only?.command.provenBySuccess && !only.command.repeats;
  const isOfInterest = line.isVerify || line.all.some((site) => mayBeCheck(site) || installPlace(site.words));
  if (wishes.counted.size === 0 && (isAlone || !isOfInterest)) return probes;

  const needsScan = scanPoints(line);
  function addScript(script: Script): void {
    if (!canTrace(script)) return;
    for (const site of script.sites) {
      const isCounted = wishes.counted.has(site.id);
      const marks = marksOf(site, script, line, isCounted);
      if (!marks) continue;
      const { firstExpansion, inBackground, pipeline } = site.command;
      const mayWait = marks.marksStart && !inBackground && !pipeline?.stage;
      const isNamedByValue = marks.marksStart && usesLoopVariables(site, script);
      probes.set(site.id, {
        ...marks,
        isNamedByValue,
        // A pattern is no expansion to the parser, and may still be a counter's key.
        expands: isNamedByValue || (isCounted && (firstExpansion !== undefined || /[*?]/.test(site.text))),
        waits: isCounted || (wishes.mayScan && mayWait && needsScan(site)),
        taps: wishes.mayTap && marks.marksEnd ? tappedBy(site, script) : undefined,
      });
      if (site.nested && marks.marksEnd) addScript(site.nested);
    }
  }
  addScript(line);
  return probes;
}

function marksOf(
  site: Site,
  script: Script,
  line: Line,
  isCounted: boolean,
): Pick<Probe, "marksStart" | "marksEnd"> | undefined {
  const { command, role, isCheck, mayWrite } = site;
  const program = command.words[0] ?? "";
  if (!command.source || (role === "group" && !site.nested)) return undefined;
  // In zsh, a trap belongs to the group that sets it.
  if (program === "trap") return undefined;
  // Only bash times a group as it does a command.
  if (command.pipeline?.isTimed && script.shell !== "bash") return undefined;
  if (command.inBackground) {
    // A shell between the line and its job would take that job's id, and hold its pipes open.
    const isAwaited = role === "program" && /\bwait\b/.test(script.source);
    const isLeftAlone =
      !(isCheck || isAwaited) || command.isCaptured || /\$\{?!|\b(kill|jobs|disown)\b/.test(script.source);
    if (isLeftAlone)
      return command.opensBackgroundAt === undefined || /\$\{?[?_]/.test(site.text)
        ? undefined
        : { marksStart: true, marksEnd: false };
  }
  if (NEVER_RETURN.has(program))
    return role === "program" ? { marksStart: true, marksEnd: false } : undefined;
  const matters = isCounted || isCheck || mayWrite || role === "program" || role === "group";
  const isSmallFry =
    program === "" || command.isCaptured || (command.repeats && BUILTINS.has(program) && !line.isVerify);
  if (isSmallFry && !matters) return undefined;
  // A mark is itself a command, after which the statuses of the pipeline before are gone.
  return { marksStart: !/pipestatus/i.test(site.text), marksEnd: true };
}

/** Any other variable may hold a secret, which must not become part of a check's name. */
function usesLoopVariables(site: Site, { loopVariables }: Script): boolean {
  const names = [...site.command.words.join(" ").matchAll(/\$\{?(\w+|.)/g)].map(([, name = ""]) => name);
  return (
    site.role === "program" &&
    canHold(site) &&
    names.length > 0 &&
    names.every((name) => loopVariables.includes(name))
  );
}

/** Returns the test of whether a site may stand between a check and a change to files. */
function scanPoints(line: Line): (site: Site) => boolean {
  const writes = (site: Site): boolean => site.mayWrite && (!site.isCheck || runsNoTests(site.words));
  const firstWriter = line.all.find(writes)?.id ?? Infinity;
  const firstCheck = line.all.find((site) => mayBeCheck(site))?.id ?? Infinity;
  return (site) => {
    const reach = site.command.repeats ? line.all.length : site.id;
    return (mayBeCheck(site) && firstWriter < reach) || (writes(site) && firstCheck < reach);
  };
}

/** The copy of a pipe holds no marks, so it is only of use if one program can have written it. */
function tappedBy(filter: Site, script: Script): number | undefined {
  const { command, text, words } = filter;
  if (!command.pipeline?.stage || !FILTERS.has(programName(words[0])) || /\s</.test(text)) return undefined;
  const feeding = script.sites
    .filter((site) => site.command.pipedInto === command.source?.start)
    .flatMap((site) => site.nested?.sites ?? site);
  return soleRunner(feeding)?.id;
}
