import catalogue from "./catalogue.json";

/** In dollars for a million tokens. */
export interface Price {
  input: number;
  output: number;
  /** If missing, the cache is taken to save nothing, so that a spend limit errs on the safe side. */
  cacheRead?: number;
  cacheWrite?: number;
  /** The price of a request that has more tokens than this. */
  above?: Price & { tokens: number };
}

interface Entry {
  contextWindow: number;
  maxOutputTokens: number;
  images: boolean;
  price: Price;
}

type Rates = [input: number, output: number, cacheRead: number, cacheWrite: number];
/** As scripts/model-catalogue.ts writes it. A request of more tokens than `above` is billed at the second rates. */
type Row = [
  host: string,
  id: string,
  window: number,
  output: number,
  images: boolean,
  Rates,
  above?: number,
  Rates?,
];

let index: Map<string, Row> | undefined;

/** Gateways put their own prefix on an id, add a date or a version, and may write 4.5 for 4-5. */
function plainId(id: string): string {
  return id
    .toLowerCase()
    .replace(/^.*(\/|anthropic\.)/, "")
    .replace(/([-@](\d{8}|\d{4}-\d\d-\d\d))?(-v\d:\d)?$/, "")
    .replaceAll(".", "-");
}

function find(key: string): Row | undefined {
  // Of several rows for one key, the map keeps the last that it is given.
  index ??= new Map(
    (catalogue.models as Row[]).toReversed().flatMap((row) => {
      const [host, id] = row;
      return [`${host} ${id}`, `${host} ${plainId(id)}`, plainId(id)].map((each) => [each, row] as const);
    }),
  );
  return index.get(key);
}

function priceFrom([input, output, cacheRead, cacheWrite]: Rates): Price {
  // The catalogue has 0 for a figure that the server does not publish.
  return { input, output, cacheRead: cacheRead || undefined, cacheWrite: cacheWrite || undefined };
}

/** What the catalogue has on a model. Another server than the one listed sets its own price, and may well have the same limits. */
export function catalogued(model: string, url = ""): Partial<Entry> {
  const host = /^https:\/\/([^/]+)/.exec(url)?.[1];
  const own = host && (find(`${host} ${model}`) ?? find(`${host} ${plainId(model)}`));
  const row = own || find(plainId(model));
  if (!row) return {};
  const [, , contextWindow, maxOutputTokens, images, rates, tokens, higher] = row;
  const above = tokens && higher ? { tokens, ...priceFrom(higher) } : undefined;
  return {
    contextWindow,
    maxOutputTokens,
    images,
    ...(own && rates[0] > 0 && { price: { ...priceFrom(rates), above } }),
  };
}
