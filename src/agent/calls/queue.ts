export interface Place {
  /** Settles when all who came earlier have left. */
  reached: Promise<unknown>;
  leave(): void;
}

/** Returns the function that takes the next place in the queue. */
export function createQueue(): () => Place {
  let allLeft: Promise<unknown> = Promise.resolve();
  return () => {
    const reached = allLeft;
    let leave = (): void => undefined;
    const left = new Promise<void>((resolve) => (leave = resolve));
    allLeft = reached.then(() => left);
    return { reached, leave };
  };
}
