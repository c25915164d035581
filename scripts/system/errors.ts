/** An error as text for the terminal. `fetch` keeps the useful part of its errors in `cause`. */
export function reasonOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (error instanceof AggregateError && !error.message) return reasonOf(error.errors[0]);
  return error instanceof TypeError && error.cause ? reasonOf(error.cause) : error.message;
}

/** Arguments that a command refuses. bootstrap.mjs prints the message and exits with the code. */
export class UsageError extends Error {
  readonly exitCode = 2;
}
