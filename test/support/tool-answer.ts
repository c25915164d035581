import { call } from "./model-server";

/** Runs a task of one call, and gives its result less the first line. */
export async function answer(agent, name, input) {
  await agent.task([call(name, input), "Done."]);
  return agent.results().at(-1).replace(/^.*\n/, "");
}
