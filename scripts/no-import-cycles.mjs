import { existsSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import ts from "typescript";

const known = new Map();

function importsIn(file, text) {
  return ts.preProcessFile(text).importedFiles.flatMap(({ fileName, pos }) => {
    const candidates = [".ts", ".tsx"].map((extension) => join(dirname(file), fileName + extension));
    const target = fileName.startsWith(".") && candidates.find(existsSync);
    return target ? { target, pos } : [];
  });
}

/** The chain of imports that leads from one file to the other, if there is one. */
function chainBetween(from, to, seen) {
  if (from === to) return [to];
  if (seen.has(from)) return undefined;
  seen.add(from);
  const text = readFileSync(from, "utf8");
  if (known.get(from)?.text !== text) known.set(from, { text, imports: importsIn(from, text) });
  for (const { target } of known.get(from).imports) {
    const rest = chainBetween(target, to, seen);
    if (rest) return [from, ...rest];
  }
  return undefined;
}

/** An ESLint rule. Unlike the usual plugins' it counts imports of types, which tangle the design just as much. */
export const noImportCycles = {
  create: ({ filename, sourceCode, cwd, report }) => ({
    Program() {
      const seen = new Set();
      for (const { target, pos } of importsIn(filename, sourceCode.text)) {
        const chain = chainBetween(target, filename, seen)?.map((file) => relative(cwd, file));
        if (chain)
          report({ loc: sourceCode.getLocFromIndex(pos), message: `Import cycle: ${chain.join(" > ")}.` });
      }
    },
  }),
};
