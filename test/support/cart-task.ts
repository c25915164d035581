import { call, calls, run, todos } from "./model-server";

const list = (first, second, third) =>
  todos(
    ["Reproduce the failure", first],
    ["Round each line", second, "npm test"],
    ["Review the change", third],
  );

/** A model's replies that take examples/cart from red to green. */
export const CART_TASK = [
  {
    text: "I'll reproduce the failure first.",
    calls: [
      call("plan", {
        goal: "Cart totals match the invoice",
        phases: [{ title: "Fix the rounding" }, { title: "Review" }],
      }),
      list("in_progress", "pending", "pending"),
      run("npm test"),
    ],
  },
  calls(
    call("use_skill", { name: "money" }),
    call("read_file", { path: "src/cart.js" }),
    list("completed", "in_progress", "pending"),
  ),
  {
    text: "The total is rounded once, but the invoice rounds **each line**.",
    calls: [
      call("edit_file", {
        path: "src/cart.js",
        old_text: "  return cents * quantity * (1 + taxRate(category));",
        new_text: "  return Math.round(cents * quantity * (1 + taxRate(category)));",
      }),
    ],
  },
  calls(list("completed", "completed", "in_progress"), call("advance", { summary: "Each line is rounded." })),
  calls(
    call("search", { pattern: "lineTotal" }),
    todos(["Review the change", "completed"]),
    call("advance", { summary: "Nothing else uses it." }),
  ),
  "Fixed. `lineTotal` now rounds each line, as the invoice does:\n\n```js\nMath.round(cents * quantity * (1 + taxRate(category)));\n```\n\n- `npm test` passes.\n- Nothing else calls `lineTotal`.",
];
