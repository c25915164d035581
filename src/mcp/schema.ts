import { fitNames } from "./names";

export type Json = Record<string, unknown>;

const TYPES = ["object", "array", "string", "number", "integer", "boolean", "null"];
/** The server enforces these. As keywords, some APIs reject them, and llama.cpp builds enormous grammars. */
const HINTS = "default format pattern minimum maximum minLength maxLength minItems maxItems".split(" ");
const MAX_HINT_LENGTH = 100;
const MAX_FIELD_NAME = 64;
const MAX_DEPTH = 10;
/** A few references to each other can stand for millions of nodes. */
const MAX_NODES = 1000;

export function isObject(value: unknown): value is Json {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/**
 * A tool's input schema in the part of JSON Schema that every API takes. It never allows less than the original.
 * `fields` has the server's own name for each field of the input.
 */
export function acceptableSchema(original: unknown): { schema: Json; fields: Map<string, string> } {
  let nodes = 0;

  /** `trail` holds the references that led here. */
  function convert(node: unknown, depth: number, trail: string[]): Json {
    if (!isObject(node) || ++nodes > MAX_NODES || depth > MAX_DEPTH) return {};
    const inner = (child: unknown): Json => convert(child, depth + 1, trail);
    const { $ref: reference, allOf, properties, items, additionalProperties } = node;
    const parts = listOf(allOf).map(inner);
    if (typeof reference === "string" && !trail.includes(reference))
      parts.push(convert(follow(reference, original), depth, [...trail, reference]));
    const types = [node.type].flat().filter((type) => TYPES.includes(type as string));
    const values = "const" in node ? [node.const] : listOf(node.enum);
    const choices = listOf(node.anyOf ?? node.oneOf).map(inner);
    const own: Json = {
      type: types.length > 1 ? types : types[0],
      description: descriptionOf(node),
      enum: values.length > 0 ? values : undefined,
      anyOf: choices.length > 0 ? choices : undefined,
      items: types.includes("array") ? inner(node.prefixItems ? undefined : items) : undefined,
      properties: isObject(properties) ? mapValues(properties, inner) : undefined,
      required: Array.isArray(node.required) ? node.required : undefined,
      additionalProperties: isObject(additionalProperties) ? inner(additionalProperties) : undefined,
    };
    return merged([...parts, own]);
  }

  const top = convert(original, 0, ["#"]);
  // No API takes a choice at the top, so the fields of all its cases are offered, and none is required.
  const cases = listOf(top.anyOf).map((each) => ({ properties: (each as Json).properties }));
  const { properties = {}, required, additionalProperties } = merged([...cases, top]);
  const names = fitNames(Object.keys(properties as Json), MAX_FIELD_NAME);
  return {
    schema: merged([
      {
        type: "object",
        properties: Object.fromEntries([...names].map(([own, sent]) => [sent, (properties as Json)[own]])),
        required: listOf(required).map((name) => names.get(name as string)),
        additionalProperties,
      },
    ]),
    fields: new Map([...names].map(([own, sent]) => [sent, own])),
  };
}

/** Later parts win, but fields add up. Keywords with nothing to say are left out. */
function merged(parts: Json[]): Json {
  const entriesOf = (part: unknown): [string, unknown][] =>
    Object.entries(part ?? {}).filter(([, value]) => value !== undefined);
  const whole = Object.fromEntries(parts.flatMap(entriesOf));
  const properties = Object.fromEntries(parts.flatMap((part) => entriesOf(part.properties)));
  const required = [...new Set(parts.flatMap((part) => listOf(part.required)))].filter(
    (name) => typeof name === "string" && Object.hasOwn(properties, name),
  );
  return Object.fromEntries(
    entriesOf({
      ...whole,
      properties: whole.properties && properties,
      required: required.length > 0 ? required : undefined,
    }),
  );
}

function descriptionOf(node: Json): string | undefined {
  const hints = HINTS.filter((hint) => hint in node)
    .map((hint) => `${hint} ${JSON.stringify(node[hint])}`)
    // zod gives every integer the bounds of a safe one.
    .filter((hint) => hint.length <= MAX_HINT_LENGTH && !hint.endsWith(String(Number.MAX_SAFE_INTEGER)));
  const own = typeof node.description === "string" ? node.description : "";
  return [own, hints.length > 0 && `(${hints.join(", ")})`].filter(Boolean).join(" ") || undefined;
}

/** Only a pointer into the same schema is followed. */
function follow(reference: string, schema: unknown): unknown {
  if (!reference.startsWith("#/")) return undefined;
  return reference
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"))
    .reduce((node, step) => (node as Json | undefined)?.[step], schema);
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function mapValues<From, To>(
  record: Record<string, From>,
  map: (value: From) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value)]));
}

/** A copy of the JSON value with every string, key or value, passed through `map`. */
export function mapStrings<Value>(value: Value, map: (text: string) => string): Value {
  return JSON.parse(JSON.stringify(value), (_, inner: unknown) => {
    if (typeof inner === "string") return map(inner);
    return isObject(inner)
      ? Object.fromEntries(Object.entries(inner).map(([key, each]) => [map(key), each]))
      : inner;
  }) as Value;
}
