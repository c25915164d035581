#!/usr/bin/env node
import { version } from "../../package.json";
import { InputError } from "../agent/input-error";
import { readable, visible } from "../text/quote";
import { keepCompiledCode } from "./compile-cache";
import { EXIT, usage } from "./usage";

async function main([command, ...args]: string[]): Promise<number> {
  const words = [command, ...(args.includes("--") ? args.slice(0, args.indexOf("--")) : args)];
  if (command === "help" || words.includes("--help") || words.includes("-h")) {
    console.log(await usage());
    return EXIT.ok;
  }
  switch (command) {
    case "--version":
      console.log(version);
      return EXIT.ok;
    case "run":
      keepCompiledCode();
      return (await import("./run")).run(args);
    case "show":
      return (await import("./show")).show(args);
    case "audit":
      return (await import("./audit")).audit(args);
    case "undo":
      return (await import("./undo")).undo(args);
    case "skills":
      return (await import("./skills")).skills(args);
    case "permissions":
      return (await import("./permissions")).permissions(args);
    case "mcp":
      return (await import("./mcp")).mcp(args);
    default:
      throw new InputError(
        `${command ? `There is no command "${command}".` : "Name a command."}\n\n${await usage()}`,
      );
  }
}

// For models and MCP servers alike. The library is loaded by the first request.
globalThis.fetch = async (url, init) => (await import("./network")).fetchThroughProxy(url, init);

// `tally show FILE | head` closes the pipe early, which is no fault.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);

main(process.argv.slice(2)).then(
  (code) => (process.exitCode = code),
  (error: NodeJS.ErrnoException) => {
    console.error(visible(`tally: ${readable(error.message)}`));
    process.exitCode =
      error instanceof InputError || String(error.code).startsWith("ERR_PARSE_ARGS")
        ? EXIT.refused
        : EXIT.failed;
  },
);
