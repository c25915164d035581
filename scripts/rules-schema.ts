import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { format, resolveConfig } from "prettier";
import { rulesJsonSchema } from "../src/rules/schema";

async function main(): Promise<void> {
  const file = join(__dirname, "..", "media", "status.schema.json");
  const options = { ...(await resolveConfig(file)), filepath: file };
  writeFileSync(file, await format(JSON.stringify(rulesJsonSchema()), options));
}

void main();
