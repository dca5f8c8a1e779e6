import { casual } from 'chrono-node/en';
import { MONTHS } from './vocabulary.ts';

/** Any of these as whole words. A hyphen joins words, as in "quarter-finals". */
const anyOf = (patterns: string[], flags = 'iu') =>
  new RegExp(String.raw`(?<![\p{L}\p{N}_])(?:${patterns.join('|')})(?![\p{L}\p{N}_(]|-\p{L})`, flags);

const WEEKDAY = '(?:mon|tues|wednes|thurs|fri|satur|sun)day';
const MONTH = `(?:${MONTHS.join('|')})`;
const DATE = String.raw`(?:the )?\d\d?(?:st|nd|rd|th| ${MONTH})|${MONTH} \d|\d{1,4}[-/.]\d\d?[-/.]\d`;
const PERIOD = '(?:day|night|week|weekend|fortnight|month|quarter|year)s?';
const UNIT = `(?:${PERIOD}|(?:decade|hour|minute|sprint|hr|min|wk|mo|yr)s?)`;
const AMOUNT = String.raw`(?:\d{1,4}|an?|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w{3,5}teen|(?:twen|thir|for|fif|six|nine)ty|few|several|some|many|couple(?: of)?)`;
const SPAN = String.raw`(?:${AMOUNT} ${UNIT}|\d{1,4} ?(?:[hdwy]|${UNIT}))`;
const OCCASION =
  'spring|summer|autumn|fall|winter|season|semester|(?<!this )term|sprint|christmas|xmas|easter|thanksgiving|halloween|new year|' +
  'hanukkah|passover|ramadan|eid|diwali|holidays|birthday|jan|feb|apr|jun|jul|aug|sept?|oct|nov|dec|mon|tues?|thu(?:rs?)?|fri';
/** "The last week" and "the last Friday" end something else. */
const NEAR = '(?<!(?:the|every|each|its|their|his|her) )(?:last|next|this(?: past| coming)?)';

/** Relative wherever they stand. chrono reads few of them. */
const ENGLISH = anyOf([
  'today|tonight|tomorrow|tmrw|yesterday|ago|the other (?:day|night|week)|this (?:morning|afternoon|evening)',
  `(?:${SPAN}|a while) back(?! to back)|${UNIT} from now|${SPAN}['’]s?['’]? time|the ${PERIOD} (?:before last|after next)`,
  `${NEAR} (?:${PERIOD}|${WEEKDAY}|${OCCASION}|(?!may)${MONTH})(?! of )`,
  `(?:(?:is|was|be) on|due(?: on| by)?|coming) ${WEEKDAY}(?!,? (?:${DATE}))`,
  // Alone, and not as in "the day before a release".
  `(?:the ${PERIOD} (?:before|after)|the previous (?:${PERIOD}|${WEEKDAY}))(?= ?(?:[.,;:!?)]|$)| (?:and|but|because|so|at|in|on|with) )`,
]);
/** In other letters these are something else: "this may", "last sat", "in 3D". */
const BY_CASE = anyOf(
  [
    String.raw`(?<![Tt]he )(?:[Ll]ast|[Nn]ext|[Tt]his) (?:May|Mar|Wed|Sat|Sun)|last may|(?<!out )in \d{1,3}(?:[hdw]|hrs?|wks?)`,
  ],
  'u',
);

const THROUGH = '(?: to | through | ?[-–—] ?)';
/** Relative, unless their clause states a rule or a habit. */
const ONCE_OR_ALWAYS = anyOf([
  // Not one of a kind ("a Friday"), part of a name or a range, or beside its date.
  String.raw`(?<!\b(?:a|the|any|every|each|other|first|second|third|fourth|last|black|good|easter) |${WEEKDAY}${THROUGH}|\d{4},? \(?)` +
    `${WEEKDAY}(?!,? (?:${DATE})|${THROUGH}${WEEKDAY}| (?:morning|afternoon|evening|night)s)`,
  `(?:(?:past|(?:the|these|in|over|for) last|next|coming) ${SPAN}|(?:past|coming) ${UNIT}|(?:in|over|for|during) the (?:last|next) ${UNIT})(?! of | before | after )`,
  '(?:at|by|until|before) (?:the )?end of (?:the )?(?:week|month|quarter|year)(?! \\d)|over the weekend',
  '(?:on|by|until|since) (?:mon|tues?|wed|thu(?:rs?)?|fri)(?!,? \\d)',
  // Other minutes tell how long something takes.
  `(?:starts?|starting|begins?|leaves?|leaving|arrives?|arriving|lands?|due|back|meeting|call) in ${AMOUNT} min(?:ute)?s?`,
]);
/** Relative too, unless the text names a year to count from. */
const YEARLESS = anyOf([`(?:in|since|until) ${MONTH}|the following (?:${PERIOD}|${WEEKDAY})`]);
const YEAR = /\b(?:1[5-9]|20)\d\d\b/;
const HABIT = anyOf([
  `(?:is|are) (?!scheduled|planned|booked|expected)[a-z]{2,20}ed (?:in ${MONTH}|on ${WEEKDAY})`,
  'always|never|every|each|usually|normally|typically|often|whenever|(?<!(?:the|our|my) )(?:daily|weekly|monthly|yearly)|rolling|by default|on average',
  "^(?:do not|don['’]t|avoid)(?! forget| miss)|(?:keep|retain|show|list|count|cover)s?(?: only)? (?:\\S{1,20} ){0,3}the (?:last|past|next)",
]);
/** These outweigh a habit's words: "never came on Friday", "was ill every day of the past week". */
const EVENT = anyOf([
  String.raw`was|were|had|did|been|will|came|went|got|met|saw|took|(?:^|never |i |we |s?he |they )\w{2,20}[^e\W]ed`,
]);
const CLAUSE_END = new RegExp(`[.;!?] |(?:,| and| but) (?!(?:and |on )?${WEEKDAY}|${DATE}|\\d{4})`, 'i');
const tellsOfOneTime = (clause: string) => !HABIT.test(clause) || EVENT.test(clause);

/** Words that are also something else ("hier", "Morgen", "mañana") count only where they can hardly be. */
const OTHER_LANGUAGES = anyOf([
  'heute|(?:vor)?gestern|übermorgen|(?<!(?:am|jeden|guten|der|den|elke) )morgen|(?:letzte|nächste)[ns]? (?:woche|monat|jahr)',
  'vor [^ ]{1,12} (?:tagen|wochen|monaten|jahren)|vandaag|gisteren|(?:vorige|volgende) (?:week|maand)|geleden',
  "aujourd['’]hui|demain|avant-hier|hier (?:soir|matin)|(?:semaine|mois|année) (?:derni[eè]re?|prochaine?)",
  'il y a [^ ]{1,12} (?:jours|semaines|mois|ans)|oggi|ieri|domani|(?:giorni|settimane|mesi|anni) fa',
  'hoy|ayer|anoche|(?<!(?:la|cada) )mañana|hace [^ ]{1,12} (?:días|semanas|meses|años)|hoje|ontem|amanhã',
  '(?:semana|m[eê]s|a[ñn]o) pass?ad[oa]|próxim[oa] (?:semana|m[eê]s|a[ñn]o)',
  'idag|igår|imorgon|tänään|eilen|huomenna|сегодня|вчера|завтра|сьогодні|вчора|hôm (?:nay|qua)|ngày mai|kemarin|besok',
]);
const UNSPACED = /[今明昨]天|[今明昨][日晚]|[今明去来]年|[上下本][周週]|[上下]个月|[先来今][週月]/u;
/** chrono tells an amount ("in a couple of weeks") from other words ("in leap years"). */
const AHEAD = anyOf(
  [String.raw`(?<!times? out )in (?!the )(?:[\w.]{1,12} ){1,3}(?:${PERIOD}|hours?|hrs?)(?! of )`],
  'giu',
);

/**
 * Whether the text names a time that hangs on the day when it was said. Durations, recurrences, clock times and "now" do
 * not, but an unmarked habit ("Backups run on Friday") counts. It misses vague times ("soon"), a day with no year ("on
 * 3 May"), "at Christmas", times counted from another event, a bare month in a text that names any year, and one event
 * worded like a rule ("Don't call on Friday").
 */
export function hasRelativeTime(text: string): boolean {
  const line = text.replace(/\s+/g, ' ');
  if ([ENGLISH, BY_CASE, OTHER_LANGUAGES, UNSPACED].some((pattern) => pattern.test(line))) return true;
  const patterns = YEAR.test(line) ? [ONCE_OR_ALWAYS] : [ONCE_OR_ALWAYS, YEARLESS];
  const hangs = (clause: string) => patterns.some((pattern) => pattern.test(clause)) && tellsOfOneTime(clause);
  if (line.split(CLAUSE_END).some(hangs)) return true;
  return [...new Set(line.match(AHEAD))].some((phrase) => casual.parse(phrase).some(({ text }) => /^in /i.test(text)));
}
