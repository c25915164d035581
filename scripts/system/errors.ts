/** An error as text for the terminal. `fetch` keeps the useful part of its errors in `cause`. */
export function reasonOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (error instanceof AggregateError && !error.message) return reasonOf(error.errors[0]);
  return error instanceof TypeError && error.cause ? reasonOf(error.cause) : error.message;
}
