import type { Workspace } from "../workspace/workspace";
import type { Input } from "./config-file";
import type { Definition } from "./definitions";
import type { Json } from "./schema";

/** What the editor or the command line provides. */
export interface McpHost {
  /** Missing while no folder is open. */
  workspace(): Workspace | undefined;
  /** The servers in the user's own settings. */
  setting?(): Json | undefined;
  /** The model's API key, so that it can be kept from every server. */
  modelKey(): Promise<string | undefined>;
  /** Shows the question and the definition's summary. Gives nothing for "not now". Missing with nobody to ask. */
  confirm?(question: string, definition: Definition): Promise<boolean | undefined>;
  /** With `afresh`, an answer that was kept is not used. */
  askFor?(input: Input, definition: Definition, afresh: boolean): Promise<string | undefined>;
  /** A line that a server printed, or a change in its state. It holds no secret. */
  log(serverId: string, line: string): void;
  /** How long a task or a call waits for a server that is starting. */
  startWaitMs?: number;
}
