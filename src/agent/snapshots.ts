import type { Session } from "./session";

export function keepSnapshot(
  _session: Session,
  _callId: string,
  _path: string,
  _before: Buffer | undefined,
  _after: Buffer,
): Promise<void> {
  return Promise.resolve();
}
