import * as vscode from "vscode";
import type { Chat } from "../../agent/chat";
import { MAX_MENTIONS, objectionsTo, TOO_MANY_MENTIONS } from "../../agent/input/attach";
import { checkedImage } from "../../agent/input/attached-images";
import type { UserMessage } from "../../agent/input/user-message";
import { tCount } from "../../text/l10n";
import { quote, readable } from "../../text/quote";
import type { Mention } from "../../transcript/attachments";
import type { Draft } from "./draft";

const MAX_NAMED = 10;

/** Puts the message in the box, less the guarded files that the user does not agree to. */
export async function addToDraft(chat: Chat, draft: Draft, message: UserMessage): Promise<void> {
  const { mentions: attached, allowed } = draft.message();
  const isGuarded = objectionsTo(message.mentions ?? [], chat.workspace).length > 0;
  if (message.text === "" && attached.length + (message.mentions?.length ?? 0) > MAX_MENTIONS)
    return draft.report(TOO_MANY_MENTIONS);
  // With nothing to ask it must not wait, or a Send that follows at once would go without the attachment.
  draft.add(isGuarded ? await withConsent(chat, { ...message, allowed }) : message);
  if (!message.mentions?.some(({ image }) => image)) return;
  // The image stays, as the user may want to change the model. With no model, the chat says so itself.
  const why = await chat.whyNoImages().catch(() => undefined);
  if (why) draft.report(why);
}

/** Asks about the files that the model could not read unasked. If the user declines, they are left out. */
export async function withConsent({ workspace }: Chat, message: UserMessage): Promise<UserMessage> {
  const { mentions = [], allowed = [] } = message;
  const open = objectionsTo(mentions, workspace).filter(({ file }) => !allowed.includes(file));
  if (open.length === 0) return message;
  const reasons = [...new Set(open.map(({ path, why }) => `${readable(quote(path, 120))} ${why}.`))];
  const more =
    reasons.length > MAX_NAMED
      ? [tCount(reasons.length - MAX_NAMED, "There is one more.", "There are {0} more.")]
      : [];
  // Enter presses the first, and may be the very key that chose the file.
  const [decline, agree] = [vscode.l10n.t("Leave Out"), vscode.l10n.t("Attach")];
  const answer = await vscode.window.showWarningMessage(
    vscode.l10n.t("What you attach is sent to the model and kept with the chat. Attach it?"),
    { modal: true, detail: [...reasons.slice(0, MAX_NAMED), ...more].join("\n") },
    decline,
    agree,
  );
  return answer === agree
    ? { ...message, allowed: [...allowed, ...open.map(({ file }) => file)] }
    : { ...message, mentions: mentions.filter((each) => !open.some(({ path }) => path === each.path)) };
}

export function pastedImage(base64: string): Mention {
  return { kind: "image", image: checkedImage(Buffer.from(base64, "base64")).image };
}
