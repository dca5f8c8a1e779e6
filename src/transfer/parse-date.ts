import { DateTime } from 'luxon';

const UTC = { zone: 'utc', locale: 'en-US' };
const NUMERIC = /^(\d{1,2})[/.-](\d{1,2})[/.-](\d{4})\b/;
const COMPACT = /^20\d\d(0[1-9]|1[0-2])[0-3]\d[0-2]\d([0-5]\d){0,2}$/;
const YEAR_FIRST = ['yyyy/M/d', 'yyyy-M-d', 'yyyy.M.d'];
const DAYS = [...YEAR_FIRST, 'd MMM yyyy', 'd MMMM yyyy', 'MMM d yyyy', 'MMMM d yyyy', 'd-MMM-yyyy'];
const TIMES = ['', ' H:mm', ' H:mm:ss', ' H:mm:ss.u', ' h:mm a', ' h:mm:ss a'];
const EARLIEST = Date.UTC(1973, 2, 4);
const LATEST = Date.UTC(2200, 0, 1);

/** Epoch milliseconds, or what is wrong with the date. A time without a zone is UTC. */
export function parseDate(value: string | number): number | string {
  const text = String(value).replace(/\s+/g, ' ').trim();
  const shown = JSON.stringify(text.slice(0, 40));
  const [, first, second] = NUMERIC.exec(text)?.map(Number) ?? [];
  if (first && second && first <= 12 && second <= 12 && first !== second) {
    return `${shown} is ambiguous (day first, or month first?); write it as YYYY-MM-DD`;
  }
  if (COMPACT.test(text)) return `${shown} is ambiguous (a date, or a count of seconds?); write it as YYYY-MM-DD`;
  const time = text.length > 80 ? NaN : /^\d{9,}(\.\d+)?$/.test(text) ? fromEpoch(Number(text)) : fromText(text);
  return time >= EARLIEST && time < LATEST ? time : `${shown} is not a date that cems can read; write it as YYYY-MM-DD`;
}

/** Seconds, milliseconds, microseconds or nanoseconds: only one of them gives a plausible year. */
const fromEpoch = (count: number) =>
  Math.round([1e3, 1, 1e-3, 1e-6].map((scale) => count * scale).find((ms) => ms < LATEST) ?? NaN);

function fromText(text: string): number {
  // Luxon would take a bare time for today's, and a bare year for its first day.
  const joined = text.replace(/ ?(UTC|GMT)$/i, 'Z').replace(' ', 'T');
  const iso = DateTime.fromISO(joined.replace(' ', ''), UTC);
  if (iso.isValid && /^\d{4}-?\d\d-?\d\d/.test(text)) return iso.toMillis();
  const plain = text
    .replace(NUMERIC, (_, first, second, year) =>
      Number(first) > 12 ? `${year}/${second}/${first}` : `${year}/${first}/${second}`,
    )
    .replace(/^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |,| at(?= )|(?<=\d)(st|nd|rd|th)\b| \(.*\)$/gi, '');
  const [, local = plain, offset = ''] = /^(.*:.*?) ?(?:UTC|GMT|Z|(?:GMT)?([+-]\d\d):?(\d\d))$/.exec(plain) ?? [];
  const zone = offset ? `UTC${offset}:${plain.slice(-2)}` : 'utc';
  for (const day of DAYS) {
    if (!DateTime.fromFormat(local.replace(/ \d+:.*/, ''), day, UTC).isValid) continue;
    const parsed = TIMES.map((time) => DateTime.fromFormat(local, day + time, { ...UTC, zone })).find(
      ({ isValid }) => isValid,
    );
    return parsed?.toMillis() ?? NaN;
  }
  return NaN;
}
