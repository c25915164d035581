import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { type Setting, SETTINGS } from "../src/agent/settings";

/** `contributes.configuration` of package.json. */
export function settingsManifest(): object {
  const settings: Setting[] = Object.values(SETTINGS).toSorted((one, other) => one.order - other.order);
  const properties = settings.map((setting) => [`tally.${setting.id}`, entryFor(setting)] as const);
  return { title: "Tally", properties: Object.fromEntries(properties) };
}

function entryFor({ id, schema, default: usual, order, describesChoices }: Setting): object {
  const text = (...more: unknown[]): string => `%${["setting", id, ...more].join(".")}%`;
  const json = z.toJSONSchema(schema, {
    io: "input",
    override({ jsonSchema }) {
      // These only say what holds for any JSON.
      delete jsonSchema.propertyNames;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  delete json.$schema;
  // Fields may share a schema, so they are described only once each has a copy of its own.
  const described = JSON.parse(JSON.stringify(json), (key, value: Record<string, object>) =>
    key === "properties"
      ? Object.fromEntries(
          Object.entries(value).map(([name, field]) => [name, { ...field, description: text(name) }]),
        )
      : value,
  ) as object;
  return {
    ...described,
    default: usual,
    // No workspace can set it, so no repository can redirect a key or approve its own commands.
    scope: "application",
    order,
    markdownDescription: text(),
    ...(describesChoices && { enumDescriptions: json.enum?.map((choice) => text(choice)) }),
  };
}

if (require.main === module) {
  const file = join(__dirname, "..", "package.json");
  const manifest = JSON.parse(readFileSync(file, "utf8")) as { contributes: { configuration: object } };
  if (!isDeepStrictEqual(manifest.contributes.configuration, settingsManifest())) {
    manifest.contributes.configuration = settingsManifest();
    writeFileSync(file, `${JSON.stringify(manifest, undefined, 2)}\n`);
  }
}
