export const COMPANIONS = ["snapshots", "outputs"] as const;

/** Where the files that belong to a chat are kept. A copy that goes on from a damaged chat shares them. */
export function folderBeside(transcript: string, kind: (typeof COMPANIONS)[number]): string {
  return `${transcript.replace(/(\.continued-\d+)*\.jsonl$/, "")}.${kind}`;
}
