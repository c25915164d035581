export const MAX_MESSAGE_BYTES = 16 * 1024 * 1024;
export const TOO_LARGE = "It sent a message of more than 16 MB.";

/** What a connection and its transport are given. */
export interface Link {
  /** What a program inherits. */
  environment: NodeJS.ProcessEnv;
  log: (line: string) => void;
  /** The server is of no more use. `why` is a sentence about it. */
  lose: (why: string) => void;
}
