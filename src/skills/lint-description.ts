// Word lists for English and Chinese. They err towards silence: a hint at a good description teaches people to ignore hints.

import { oneLine } from "../text/clip";

export type DescriptionFault = "too-broad" | "no-trigger" | "no-exclusion";

const anyOf = (...sources: string[]): RegExp => new RegExp(sources.join("|"), "iu");

const TRIGGER = anyOf(
  String.raw`\b(when|whenever|if|before|after|while|during|trigger(s|ed)?|proactively)\b`,
  String.raw`\b(use[ds]?|useful|invoked?|activates?|appl(y|ies)|load|ideal|best|intended|meant)( (this|it|me))?( skill)?( only)?:? (for|to|on|in|with|at|as|once|any ?time|every|each)\b`,
  String.raw`(^|[.;:] )(only )?for\b`,
  "[当當在].{1,80}[时時]|[时時][，, ]?(使用|调用|調用|启用|用|加载|必须|应|请)|[时時]([，。；,.;]|$)|之[前后後]|[前后後](使用|调用)",
  "[用于於]{2}|用来|[适適][用合]|触发|觸發|场景|場景|如果|若",
  // Japanese, Korean, German, French, Spanish, Portuguese and Italian.
  String.raw`とき|場合|際|時に|때|경우|\b(wenn|falls|bei|quand|lorsqu\w*|cuando|quando)\b`,
);

/** The start of a clause that says when not to use the skill. */
const EXCLUSION = anyOf(
  String.raw`\b(not|never|n['’]t) (be )?(for|when|if|use[d]?|meant|intended|trigger\w*|apply|invoke\w*|load|suit\w*)\b`,
  String.raw`\bdon['’]t use\b|\b(skip|avoid)( (this|it))? (when|if|for)\b|\b(unless|except)\b`,
  "不[适適][用合]|不用[于於]|(不要|勿|不应|无需).{0,12}(用|触发)|除非",
);

/** Any word that may set a bound, as in "Does not cover …" or "For … use … instead". */
const BOUND = anyOf(
  EXCLUSION.source,
  String.raw`\b(not?|never|only|instead|rather|without|exclud\w+)\b|n['’]t\b`,
  "[不勿非仅僅只除]|改用",
);

const SWEEPING = anyOf(
  String.raw`\b(any|all|every) (\w+ )?(tasks?|requests?|conversations?|questions?|messages?)([.,;]|$)`,
  String.raw`\balways use( this skill| this| it)?([.!]|$)`,
  "(任何|所有|一切)(任务|请求|对话|问题)",
);

const VAGUE = anyOf(
  String.raw`\b(help(s|er|ing|ful)?|assist\w*|stuff|things?|anything|everything|various|general|misc\w*|related)\b`,
  "帮助|帮忙|协助|助手|相关|各种|通用",
);

/** Words that tell no two skills apart. */
const FILLER = new Set(
  `a about after all also an and any anything are as ask asked asks assist assistant at be before best but by can
  do does doing e etc everything for from g general has have help helper helpful helping helps how i if in including
  into is it its me misc my need needed needs not of on only or other related request requests s skill so some someone
  stuff such task tasks that the their them these they thing things this to up use used useful user users uses using
  various via want wants what when whenever which while who will with work working works you your`.split(
    /\s+/,
  ),
);
const CHINESE_FILLER =
  /帮助|帮忙|协助|助手|相关|各种|通用|任何|所有|用户|需要|要求|使用|用于|适用于?|进行|处理|任务|工作|问题|技能|事情|可以|一个|[当在时的了和与及或并等对从为把是此该]/g;
/** Fields so wide that naming one says nothing about when to load a skill. */
const FIELDS =
  /^(app|application|back|backend|cod|data|dev|development|end|engineer|fil|front|frontend|programm|project|softwar|tool|utility|web)$/;
const CHINESE_FIELDS = /后端|前端|代码|开发|编程|项目|软件|工具|数据|文件/g;

/** The worst thing about a description as a routing condition, if there is any. */
export function descriptionFault(description: string): DescriptionFault | undefined {
  const text = oneLine(description);
  const wanted = withoutExclusions(text);
  const specific = [...topicsOf(wanted.replace(CHINESE_FIELDS, " "))].filter((term) => !FIELDS.test(term));
  if (specific.length <= (VAGUE.test(wanted) ? 1 : 0)) return "too-broad";
  if (!TRIGGER.test(wanted)) return isEnglishOrChinese(text) ? "no-trigger" : undefined;
  return SWEEPING.test(wanted) && !EXCLUSION.test(text) ? "no-exclusion" : undefined;
}

/** Whether the description sets no bounds, and has a word that may draw this request to it. */
export function letsIn(description: string, request: string): boolean {
  if (BOUND.test(description) || !isEnglishOrChinese(description)) return false;
  const asked = topicsOf(request);
  return [...topicsOf(description)].some(
    (term) => asked.has(term) && !FIELDS.test(term) && !term.match(CHINESE_FIELDS),
  );
}

/** Drops each "Not for …" up to the end of its sentence. */
export function withoutExclusions(description: string): string {
  if (!EXCLUSION.test(description)) return description;
  return description
    .split(/(?<=[.;!?] |[。；！？\n])/)
    .map((sentence) => sentence.slice(0, EXCLUSION.exec(sentence)?.index))
    .join(" ");
}

/** What a description is about: stems of all but filler words, and pairs of characters for Chinese. */
export function topicsOf(text: string): Set<string> {
  const terms = new Set<string>();
  const spaced = text.toLowerCase().replace(CHINESE_FILLER, " ");
  for (const [run, han] of spaced.matchAll(/(\p{sc=Han}+)|(?:(?!\p{sc=Han})[\p{L}\p{M}\p{N}#+])+/gu)) {
    if (han) for (let at = 0; at < han.length - 1; at++) terms.add(han.slice(at, at + 2));
    else if (!FILLER.has(run)) terms.add(run.replace(/(?<=...)(ing|ed|es|e|s)$/, ""));
  }
  return terms;
}

function isEnglishOrChinese(text: string): boolean {
  if (/[\p{sc=Hiragana}\p{sc=Katakana}]/u.test(text)) return false;
  return (
    /\p{sc=Han}/u.test(text) ||
    /\b(the|and|with|of|to|for|from|into|that)\b/i.test(text) ||
    (/^[ -~]*$/.test(text) && !/\b(der|die|das|und|le|les|des|el|los|de|para|een|il)\b/i.test(text))
  );
}
