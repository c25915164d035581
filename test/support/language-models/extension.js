/* eslint-disable @typescript-eslint/no-require-imports */
const vscode = require("vscode");

const model = (id, name, toolCalling) => ({
  ...{ id, name, family: id, version: "1", maxInputTokens: 64_000, maxOutputTokens: 4096 },
  capabilities: { toolCalling },
});

exports.activate = () => {
  vscode.lm.registerLanguageModelChatProvider("agent-host-canned", {
    provideLanguageModelChatInformation: () => [model("hosted", "Hosted Agent", true)],
    provideTokenCount: async () => 0,
    provideLanguageModelChatResponse: () => Promise.reject(new Error("It takes no requests.")),
  });
  vscode.lm.registerLanguageModelChatProvider("canned", {
    provideLanguageModelChatInformation: () => [
      model("agent", "Canned Agent", true),
      model("talker", "Canned Talker", false),
    ],
    provideTokenCount: async (_, text) => Math.ceil(text.length / 4),
    provideLanguageModelChatResponse: async (_, messages, options, progress) =>
      progress.report(new vscode.LanguageModelTextPart("The editor's model answers.")),
  });
};
