import type { Format } from "../format";
import { bun } from "./bun";
import { cargo } from "./cargo";
import { counted } from "./counted";
import { dotnet } from "./dotnet";
import { eslint } from "./eslint";
import { go } from "./go";
import { gradle } from "./gradle";
import { jest } from "./jest";
import { make } from "./make";
import { maven } from "./maven";
import { mocha } from "./mocha";
import { mypy } from "./mypy";
import { nodeSpec } from "./node-spec";
import { playwright } from "./playwright";
import { pytest } from "./pytest";
import { rspec } from "./rspec";
import { ruff } from "./ruff";
import { sympy } from "./sympy";
import { tap } from "./tap";
import { tsc } from "./tsc";
import { unittest } from "./unittest";
import { vitest } from "./vitest";

export const FORMATS: Format[] = [
  bun,
  cargo,
  counted,
  dotnet,
  eslint,
  go,
  gradle,
  jest,
  make,
  maven,
  mocha,
  mypy,
  nodeSpec,
  playwright,
  pytest,
  rspec,
  ruff,
  sympy,
  tap,
  tsc,
  unittest,
  vitest,
];
