export function permissions(_: string[]): Promise<number> {
  return Promise.reject(new Error("Not available."));
}
