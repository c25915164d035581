import type { ToChat } from "../protocol";

/**
 * Passes messages on in their order, but holds streamed text until the next frame. Were each token drawn by itself,
 * a slow machine would fall ever further behind a fast model.
 */
export function deltasByFrame(dispatch: (message: ToChat) => void): (message: ToChat) => void {
  const held: ToChat[] = [];
  const release = (): void => held.splice(0).forEach((message) => dispatch(message));
  return (message) => {
    held.push(message);
    if (message.type !== "delta") release();
    else if (held.length === 1) requestAnimationFrame(release);
  };
}
