/** A request of the user's that is refused before anything is logged. */
export class InputError extends Error {}
