export interface Repair {
  name: string;
  purpose: string;
  /** A correct function, and the part of it that the fault replaces. */
  source: string;
  fault: [right: string, wrong: string];
  /** Arguments and result. The model sees the first case only. */
  cases: [args: unknown[], result: unknown][];
}

export const REPAIRS: Repair[] = [
  {
    name: "sum",
    purpose: "adds up a list",
    source: "(list) => list.reduce((total, n) => total + n, 0)",
    fault: ["n, 0)", "n, 1)"],
    cases: [
      [[[1, 2]], 3],
      [[[]], 0],
      [[[-4, 4, 7]], 7],
    ],
  },
  {
    name: "last",
    purpose: "gives the last item of a list",
    source: "(list) => list[list.length - 1]",
    fault: ["length - 1", "length"],
    cases: [
      [[[1, 2, 3]], 3],
      [[["a"]], "a"],
      [[[5, 9]], 9],
    ],
  },
  {
    name: "isAdult",
    purpose: "tells whether an age is 18 or more",
    source: "(age) => age >= 18",
    fault: [">=", ">"],
    cases: [
      [[18], true],
      [[17.5], false],
      [[40], true],
    ],
  },
  {
    name: "sorted",
    purpose: "sorts numbers from small to large",
    source: "(list) => [...list].sort((a, b) => a - b)",
    fault: ["(a, b) => a - b", ""],
    cases: [
      [[[10, 9]], [9, 10]],
      [[[1, 100, 20]], [1, 20, 100]],
      [[[-1, -2]], [-2, -1]],
    ],
  },
  {
    name: "slug",
    purpose: "turns every space into a hyphen",
    source: '(text) => text.replaceAll(" ", "-")',
    fault: ["replaceAll", "replace"],
    cases: [
      [["a b c"], "a-b-c"],
      [["a b c d e"], "a-b-c-d-e"],
      [["a"], "a"],
    ],
  },
  {
    name: "pages",
    purpose: "counts the pages needed for a number of items",
    source: "(items, perPage) => Math.ceil(items / perPage)",
    fault: ["ceil", "floor"],
    cases: [
      [[11, 10], 2],
      [[10, 10], 1],
      [[0, 5], 0],
    ],
  },
  {
    name: "isOdd",
    purpose: "tells whether a whole number is odd",
    source: "(n) => n % 2 !== 0",
    fault: ["!== 0", "=== 1"],
    cases: [
      [[-3], true],
      [[3], true],
      [[-4], false],
    ],
  },
  {
    name: "volume",
    purpose: "gives the volume that was set, or 50 if none was",
    source: "(settings) => settings.volume ?? 50",
    fault: ["??", "||"],
    cases: [
      [[{ volume: 0 }], 0],
      [[{}], 50],
      [[{ volume: 7 }], 7],
    ],
  },
  {
    name: "mean",
    purpose: "gives the mean of two numbers",
    source: "(a, b) => (a + b) / 2",
    fault: ["(a + b)", "a + b"],
    cases: [
      [[2, 4], 3],
      [[0, 5], 2.5],
      [[-2, 2], 0],
    ],
  },
  {
    name: "largest",
    purpose: "gives the largest of one or more numbers",
    source: "(list) => Math.max(...list)",
    fault: ["...list", "0, ...list"],
    cases: [
      [[[-5, -2]], -2],
      [[[1, 8, 3]], 8],
      [[[-9]], -9],
    ],
  },
];
