import * as z from "zod";
import { MAX_TODOS, openTodos } from "../planning/plan";
import { needsVerifying, settleTodos, traceRewording, writeTodos } from "../planning/todos";
import { quote, quoteWhole } from "../text/quote";
import { MAX_TITLE } from "../transcript/access";
import { todoStatusSchema } from "../transcript/facts";
import { defineTool, ToolError } from "./tool";
import { idField, runVerify, type Verification, verifyField } from "./verify";

export const writeTodosTool = defineTool({
  name: "write_todos",
  description:
    "Replace the todo list, with at most one in_progress. verify is a command that is run when you complete " +
    'the todo, which stays open if it fails; it is kept unless you set it to "". An id keeps a reworded todo the same.',
  effect: "none",
  input: z.object({
    todos: z
      .array(
        z.object({
          content: z.string().trim().min(1).max(MAX_TITLE),
          status: todoStatusSchema,
          id: idField,
          verify: verifyField,
        }),
      )
      .max(MAX_TODOS),
  }),

  async run({ todos }, context) {
    const inputs = traceRewording(
      context.plan(),
      todos.map(({ content, ...rest }) => ({ title: content, ...rest })),
    );
    const results = new Map<string, Verification>();
    for (const { verify } of writeTodos(context.plan(), inputs).todos.filter(needsVerifying)) {
      if (!results.has(verify)) results.set(verify, await runVerify(verify, context));
    }
    // Written afresh, since the user may have changed the list while the commands ran.
    const written = writeTodos(context.plan(), inputs);
    const plan = settleTodos(written, results);
    context.report.facts.plan = plan;

    const held = plan.todos.flatMap((todo, index) =>
      written.todos[index]?.status === "completed" && todo.status !== "completed"
        ? [{ ...todo, number: index + 1 }]
        : [],
    );
    for (const [index, { was }] of inputs.entries())
      if (was !== undefined) context.report.notes.push(`todo ${index + 1} was ${quoteWhole(was)}`);
    context.report.notes.push(...held.map(({ number }) => `todo ${number} stays open`));
    const kept = plan.todos.filter(
      (todo, index) => index >= inputs.length || (todo.tickedByUser && inputs[index]?.status !== "completed"),
    );
    const unrun = openTodos(context.plan()).filter(
      ({ key, verify, verdict }) =>
        verify && !verdict && !plan.todos.some((todo) => todo.key === key || todo.verify === verify),
    );
    const summary = [
      `${plan.todos.filter(({ status }) => status === "completed").length}/${plan.todos.length} completed.`,
      ...(kept.length > 0
        ? [`Kept as the user left them: ${kept.map(({ title }) => quote(title)).join(", ")}.`]
        : []),
      ...unrun.map(
        ({ title, verify = "" }) =>
          `${quote(title)} left the list, and its verify ${quote(verify)} was never run.`,
      ),
      ...plan.abandoned
        .filter((entry) => !context.plan().abandoned.includes(entry))
        .map(
          ({ verify }) =>
            `verify ${quote(verify)} had failed and is now changed or dropped. The user is shown this.`,
        ),
    ].join("\n");
    if (held.length === 0) return summary;
    const details = [...results.values()]
      .filter(({ verdict }) => verdict !== "passed")
      .map(({ detail }) => detail);
    throw new ToolError(
      "verify_failed",
      [
        `The list is saved, but these stay open: ${held.map(({ title }) => quote(title)).join(", ")}.`,
        summary,
        ...details,
      ].join("\n"),
      "Fix the cause, then complete the todo again.",
    );
  },
});
