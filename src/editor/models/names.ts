import * as vscode from "vscode";
import { ANTHROPIC_URL, type Endpoint, OPENAI_URL } from "../../models/endpoint";

export function serverName({ provider, url }: Pick<Endpoint, "provider" | "url">): string {
  if (provider === "editor") return vscode.env.appName;
  if (url === ANTHROPIC_URL) return "Anthropic API";
  if (url === OPENAI_URL) return "OpenAI API";
  return url.replace(/^https?:\/\//, "");
}
