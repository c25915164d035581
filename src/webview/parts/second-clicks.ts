/**
 * By the second click of a double click another button may be under the pointer: the next Approve, or
 * Stop in place of Send.
 */
export function ignoreSecondClicks(): void {
  function onClick(event: MouseEvent): void {
    if (event.detail > 1 && (event.target as Element).closest("button")) event.stopPropagation();
  }
  document.addEventListener("click", onClick, { capture: true });
}
