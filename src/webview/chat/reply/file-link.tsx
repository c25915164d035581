import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { type FileRef, splitAtFileRefs } from "../../../text/file-refs";
import { t } from "../../../text/l10n";
import { post } from "../host";
import type { ToChat } from "../protocol";

const MAX_REMEMBERED = 5000;

/** The path of each link that is drawn, by the function that tells it the answer. */
const watchers = new Map<(exists: boolean) => void, string>();
/** The last answers, so that a link that scrolls back into view is one from the start. */
const known = new Map<string, boolean>();
const unasked = new Set<string>();

/** All the links of one drawing ask together. */
function ask(path: string): void {
  if (unasked.size === 0)
    queueMicrotask(() => {
      post({ type: "checkFiles", paths: [...unasked] });
      unasked.clear();
    });
  unasked.add(path);
}

window.addEventListener("message", ({ data }: MessageEvent<ToChat>) => {
  // A call may have made or removed files.
  if (data.type === "rows" && data.rows.some(([, row]) => row.kind === "call" && row.isFinished))
    watchers.forEach((path) => ask(path));
  if (data.type !== "checkedFiles") return;
  if (known.size > MAX_REMEMBERED) known.clear();
  const answers = new Map(data.files);
  answers.forEach((exists, path) => known.set(path, exists));
  for (const [tell, path] of watchers) if (answers.has(path)) tell(answers.get(path) === true);
});

/** Whether the path names a file in one of the workspace's folders. */
export function useFileExists(path?: string): boolean {
  const [exists, setExists] = useState(known.get(path ?? "") ?? false);
  useLayoutEffect(() => {
    setExists(known.get(path ?? "") ?? false);
    if (path === undefined) return undefined;
    watchers.set(setExists, path);
    ask(path);
    return () => void watchers.delete(setExists);
  }, [path]);
  return exists;
}

/** Plain text unless the file exists. It is one element either way, so that a selection in it lasts. */
export function FileLink({ to, children }: { to: FileRef; children: ComponentChildren }): VNode {
  const open = (): void => post({ type: "openFile", ...to });
  const link = {
    class: "file-link",
    role: "link" as const,
    tabIndex: 0,
    title: t("Open {0}", to.path),
    onClick: open,
    onKeyDown: ({ key }: KeyboardEvent) => key === "Enter" && open(),
  };
  return <span {...(useFileExists(to.path) && link)}>{children}</span>;
}

export function withFileLinks(whole: string): ComponentChildren {
  return splitAtFileRefs(whole).map(({ text, ref }) => (ref ? <FileLink to={ref}>{text}</FileLink> : text));
}
