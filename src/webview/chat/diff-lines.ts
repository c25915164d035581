export interface DiffLine {
  kind: "added" | "removed" | "same" | "hunk" | "remark";
  text: string;
  /** Its line in the new file. A removed line has that of the line after it. */
  line: number;
}

const KINDS: Record<string, DiffLine["kind"]> = { "+": "added", "-": "removed", " ": "same", "@": "hunk" };

/** Reads the hunks of a unified diff. */
export function diffLines(diff: string): DiffLine[] {
  let next = 1;
  return diff.split("\n").map((text) => {
    const kind = KINDS[text.charAt(0)] ?? "remark";
    if (kind === "hunk") next = Number(/\+(\d+)/.exec(text)?.[1] ?? next);
    return { kind, text, line: kind === "added" || kind === "same" ? next++ : next };
  });
}
