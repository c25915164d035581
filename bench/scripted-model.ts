import { createRequire } from "node:module";
import type { Body } from "../test/support/prompt-cache";

// Types for the tests' strict model server, as far as the benchmarks use it.

export interface Call {
  id?: string;
  name: string;
  input: object;
}

export interface Reply {
  thinking?: string;
  text?: string;
  tokens?: AsyncIterable<string>;
  calls?: Call[];
  usage?: object;
}

export type Step = Reply | ((request: { body: Body }) => Promise<Reply>);

export interface ModelServer {
  url: string;
  script: Step[];
  onSideRequest?: Step;
  requests: unknown[];
  close(): Promise<void>;
}

export const { startModelServer } = createRequire(__filename)("../test/support/model-server") as {
  startModelServer: () => Promise<ModelServer>;
};
