// Recognizes logs, whose entries are separate events even if their texts are equal or contradict each other.
import { MONTHS } from '../../rules/vocabulary.ts';

const MONTH = String.raw`(?:${MONTHS.flatMap((name) => [name, name.slice(0, 3)]).join('|')}|sept)\b\.?`;
const DAY = String.raw`\d\d?(?:st|nd|rd|th|\.)?`;
const WEEKDAY = String.raw`(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tue|wed|thu|fri|sat|sun)\b`;
const DATE = String.raw`(?<![\p{L}\d.])(?:${[
  String.raw`(?:19|20)\d\d(?:[-/._]\d\d?[-/._]\d\d?|[01]\d[0-3]\d|-W\d\d|-[01]\d|年\d\d?月)`,
  String.raw`\d\d?[-/.]\d\d?[-/.](?:19|20)\d\d`,
  String.raw`\d\d?/\d\d?/\d\d`,
  String.raw`${MONTH} (?:\d{4}|${DAY})`,
  `${DAY} (?:of )?${MONTH}`,
].join('|')})(?!\\d)`;
const TIME = String.raw`\d\d?(?::\d\d(?!\d)| ?[ap]m\b)`;
/** "Monday", "Day 3" or "5/1". These are timestamps only where they stand alone or before a separator. */
const DAY_LABEL = String.raw`(?:${WEEKDAY}|(?:day|week|session) #?\d+|\d\d?/\d\d?)(?=[*_\])]*(?:$|[:,]| [-–—#]))`;
/** Markup, emoji and a checkbox. */
const PREFIX = String.raw`^(?:\[[ x]\] )?[^\p{L}\d]{0,8}`;

const createPattern = (source: string) => new RegExp(source, 'iu');

const LEADING_TIMESTAMP = createPattern(`${PREFIX}(?:on |at )?(?:(?:${WEEKDAY},? )?(?:${DATE}|${TIME})|${DAY_LABEL})`);
/** "Weighed 80 kg (2026-01-05)" or "…on 2026-01-05", but not "The release is on 2026-01-05". */
const EVENT_DATE = createPattern(
  String.raw`(?:[(\[@|]|[-–—,] |(?<!\b(?:is|are|be|due) )\bon ) ?${DATE}[^\p{L}]{0,20}(?:[TZ][^\p{L}]{0,20}){0,2}$`,
);
const TIMESTAMP_ONLY = createPattern(
  String.raw`${PREFIX}(?:(?:date|time)[*_]*:[*_]* )?(?:${WEEKDAY},? )?(?:${DATE}|${TIME}|${DAY_LABEL})[^\p{L}]*$`,
);
/** A date, unless it says when a document was revised. */
const TITLE_DATE = createPattern(
  String.raw`(?<!(?:created|updated?|modified|revised|reviewed|as of|since)[^\p{L}\d]{1,6}(?:on |at )?)${DATE}`,
);
const LOG_TITLE = createPattern(
  String.raw`(?<!\p{L})(?:(?:change|work|dev)?log|logs|logbook|journal|diary|history|timeline)[^\p{L}]*$`,
);
const MAX_TITLE_LENGTH = 100;
/** The digest that distinguishes a lead-in from an earlier one. */
const LEAD_IN_DIGEST = / #[\da-f]{6}$/;

const getFirstLine = (text: string) => text.split('\n', 1)[0]!;

/** Whether an item's text starts or ends with the time of an event. */
export function hasTimestamp(text: string): boolean {
  const line = getFirstLine(text);
  return LEADING_TIMESTAMP.test(line) || EVENT_DATE.test(line.slice(-MAX_TITLE_LENGTH));
}

/** Whether a heading, lead-in, parent item or file name introduces log entries. */
export function isLogTitle(title: string): boolean {
  const line = getFirstLine(title.replace(LEAD_IN_DIGEST, ''));
  if (LEADING_TIMESTAMP.test(line)) return true;
  return line.length <= MAX_TITLE_LENGTH && (TITLE_DATE.test(line) || LOG_TITLE.test(line));
}

/** Whether the items of one list form a log: one is only a timestamp, or most of them have one. */
export const isLogList = (texts: string[]): boolean =>
  texts.some((text) => TIMESTAMP_ONLY.test(text.slice(0, MAX_TITLE_LENGTH))) ||
  texts.filter(hasTimestamp).length > texts.length / 2;

/** Whether a file's path within its source names a log, such as `memory/2026-01-05.md` or `journal/may.md`. */
export function isLogFile(relativePath: string): boolean {
  const stem = relativePath.replace(/\.\w+$/, '');
  return TITLE_DATE.test(stem) || stem.split(/[\\/]/).some((segment) => LOG_TITLE.test(segment));
}
