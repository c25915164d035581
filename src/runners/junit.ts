export function readReports(cwd: string, words: string[], since: number): Promise<string[]> {
  return Promise.resolve([cwd, words, since].slice(3).map(String));
}
