export interface Program {
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd: string;
}

export interface Remote {
  url: string;
  headers: Record<string, string>;
}

/** All that decides what runs, or who is contacted and with what. */
export type Launch = Program | Remote;

export const MAX_MESSAGE_BYTES = 16 * 1024 * 1024;
export const TOO_LARGE = "It sent a message of more than 16 MB.";

/** How a connection and its transport report back to the server's owner. */
export interface Link {
  /** The variables that a program inherits. */
  environment: NodeJS.ProcessEnv;
  log: (line: string) => void;
  /** Marks the server as failed. `why` is a sentence for the user. */
  lose: (why: string) => void;
}
