import { useLayoutEffect, useRef } from "preact/hooks";

interface Point {
  node: Node;
  offset: number;
  /** How much of the element's text comes before it. Missing for a point outside the element. */
  characters?: number;
}

/** Changing a text node drops the selection in it. This puts it back after each drawing of the element. */
export function useKeptSelection(): { current: HTMLDivElement | null } {
  const element = useRef<HTMLDivElement>(null);
  const before = element.current && selectionIn(element.current);
  useLayoutEffect(() => {
    const root = element.current;
    if (!root || !before) return;
    const now = selectionIn(root);
    if (before.every(({ characters }, end) => now && now[end]?.characters === characters)) return;
    getSelection()?.setBaseAndExtent(...placeOf(before[0], root), ...placeOf(before[1], root));
  });
  return element;
}

function selectionIn(root: Element): [anchor: Point, focus: Point] | undefined {
  const { anchorNode, anchorOffset = 0, focusNode, focusOffset = 0 } = getSelection() ?? {};
  if (!anchorNode || !focusNode || !(root.contains(anchorNode) || root.contains(focusNode))) return undefined;
  return [pointAt(anchorNode, anchorOffset, root), pointAt(focusNode, focusOffset, root)];
}

function pointAt(node: Node, offset: number, root: Element): Point {
  if (!root.contains(node)) return { node, offset };
  const range = new Range();
  range.setStart(root, 0);
  range.setEnd(node, offset);
  return { node, offset, characters: range.toString().length };
}

function placeOf({ node, offset, characters }: Point, root: Element): [Node, number] {
  if (characters === undefined) return [node, offset];
  const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  for (let left = characters; texts.nextNode();) {
    const { length } = texts.currentNode as Text;
    if (left < length) return [texts.currentNode, left];
    left -= length;
  }
  return [root, root.childNodes.length];
}
