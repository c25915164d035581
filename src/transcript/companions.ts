/** Where the files that belong to a chat are kept. A copy that goes on from a damaged chat shares them. */
export function folderBeside(transcript: string, kind: "snapshots" | "outputs"): string {
  return `${transcript.replace(/(\.continued-\d+)*\.jsonl$/, "")}.${kind}`;
}
