import { call } from "./model-server";

export const delegate = (task, agent = undefined) => call("delegate", { task, agent });

/** Whether this request is of the subagent that was given this task. */
export const isOf = (task, { raw }) => raw.includes("You are a subagent") && raw.includes(`"${task}"`);

/** Steps for subagents whose requests arrive in any order. Each gets the replies under its task, in turn. */
export function together(byTask) {
  const left = Object.entries(byTask).map(([task, steps]) => ({ task, steps: [...steps] }));
  function reply(request) {
    const step = left.find(({ task }) => isOf(task, request)).steps.shift();
    return typeof step === "function" ? step(request) : step;
  }
  return left.flatMap(({ steps }) => steps.map(() => reply));
}

/** Returns a function that makes a step wait until this many of its steps have been asked for. */
export function meeting(count) {
  let release;
  const allHere = new Promise((resolve) => (release = resolve));
  return (step) => () => (--count === 0 && release(), allHere.then(() => step));
}
