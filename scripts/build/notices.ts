import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Metafile } from "esbuild";

/** Laid out like node_modules, with the texts that packages leave out. Each is the original author's own. */
const SUPPLEMENTS = join(__dirname, "licences");
const CATALOGUE = "src/models/catalogue.json";
const IN_PACKAGE = /^(?<root>(?:.*\/)?node_modules\/(?<name>(?:@[^/]+\/)?[^/]+))\/(?<file>.+)$/;
const LICENCE_FILE = /^(licen[cs]e|copying|notice|third.?party.?notices)([-.][\w-]+)?(\.md|\.txt)?$/i;
const CODE_FILE = /\.([cm]?[jt]s|json)$/;
const VENDORED = /(^|\/)_?(vendor(ed)?|third[-_]party)\/[^/]+$/;
const RULE = "=".repeat(80);

interface Manifest {
  version: string;
  license?: string;
  author?: string | { name: string };
  repository?: string | { url: string };
}

/** The licence of every package, and of every part with a licence of its own, that put a byte into these builds. */
export function thirdPartyNotices(builds: Metafile[]): string {
  const inputs = builds
    .flatMap(({ outputs }) => Object.values(outputs))
    .flatMap((output) => Object.entries(output.inputs))
    .filter(([, { bytesInOutput }]) => bytesInOutput > 0);
  const notices = new Set(inputs.flatMap(([path]) => noticesFor(path)));
  const opening =
    "Tally includes the work below, each part under its own licence. Code is bundled and minified.";
  return [opening, ...[...notices].sort()].join(`\n\n${RULE}\n`) + "\n";
}

function noticesFor(input: string): string[] {
  if (input.endsWith(CATALOGUE)) return licencesIn(join(SUPPLEMENTS, "model-catalogue"));
  const { root, name, file } = IN_PACKAGE.exec(input)?.groups ?? {};
  if (!root || !name || !file) return [];
  const manifest = JSON.parse(readFileSync(resolve(root, "package.json"), "utf8")) as Manifest;
  const steps = file.split("/");
  return steps.flatMap((_, depth) => {
    const folder = steps.slice(0, depth).join("/");
    // A compiled package may keep a part's licence only beside that part's source.
    const places = [resolve(root, folder), resolve(root, "src", folder), join(SUPPLEMENTS, name, folder)];
    const texts = [...new Set(places.flatMap(licencesIn))];
    const title = `${name} ${manifest.version}${folder && `, the code in ${folder}`}`;
    if (texts.length > 0) return [[folder ? title : `${title}${credit(manifest)}`, ...texts].join("\n\n")];
    if (folder && !VENDORED.test(folder)) return [];
    throw new Error(
      `No licence text was found for ${title}, which is bundled. ` +
        `Leave it out, or put its author's text in ${join(SUPPLEMENTS, name, folder, "LICENSE")}.`,
    );
  });
}

function licencesIn(folder: string): string[] {
  if (!existsSync(folder)) return [];
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && LICENCE_FILE.test(entry.name) && !CODE_FILE.test(entry.name))
    .map(({ name }) => name)
    .sort()
    .map((name) => readFileSync(join(folder, name), "utf8").replaceAll("\r\n", "\n").trim())
    .filter(Boolean);
}

// Creative Commons and Apache texts name nobody, and CC-BY asks for the author and the source.
function credit({ license, author, repository }: Manifest): string {
  const lines = {
    Licence: license,
    Author: typeof author === "object" ? author.name : author?.replace(/\s*[<(].*/, ""),
    Source: typeof repository === "object" ? repository.url : repository,
  };
  return Object.entries(lines)
    .map(([label, value]) => (value ? `\n${label}: ${value}` : ""))
    .join("");
}
