export function skills(_: string[]): Promise<number> {
  return Promise.reject(new Error("Not available."));
}
