// Finds a record's dates under the names that other tools use for `created_at` and `updated_at`.
import { DAY } from '../rules/protection.ts';
import { parseDate } from './parse-date.ts';

type Fields = Record<string, unknown>;

/** In order of precedence. Each may end in a unit or format, as `timestamp_ms` does. */
const CREATION_NAMES = `created_at created created_on created_time created_date created_ts created_timestamp create_time
  create_date creation_time creation_date creation_timestamp date_created time_created inserted_at added_at date_added
  saved_at stored_at recorded_at timestamp @timestamp time_stamp ts _ts datetime date_time date time epoch`.split(
  /\s+/,
);
const UPDATE_NAMES = `updated_at updated updated_on updated_time updated_date updated_ts update_time date_updated
  last_updated last_updated_at modified_at modified modified_time date_modified last_modified mtime`.split(/\s+/);
const FORMAT_SUFFIX = /_(s|secs?|seconds|ms|millis|us|ns|epoch|unix|utc|iso)$/;

/** Returns `created_at` and `updated_at`, each only if `fields` lacks it and has a past date under another name. */
export function inferTimestamps(fields: Fields): { created_at?: unknown; updated_at?: unknown } {
  const createdAt = isMissing(fields.created_at) ? findPastDate(fields, CREATION_NAMES) : undefined;
  const updatedAt = isMissing(fields.updated_at) ? findPastDate(fields, UPDATE_NAMES) : undefined;
  return { ...(createdAt && { created_at: createdAt }), ...(updatedAt && { updated_at: updatedAt }) };
}

const isMissing = (value: unknown) => value == null || (typeof value === 'string' && !value.trim());

/** A name such as `time` or `date` may hold a duration or a due date, so any other value is ignored, not reported. */
function findPastDate(fields: Fields, names: string[]): string | number | undefined {
  const candidates = Object.entries(fields)
    .map(([name, value]) => ({ rank: names.indexOf(name.replace(FORMAT_SUFFIX, '')), value }))
    .filter(({ rank }) => rank >= 0)
    .sort((a, b) => a.rank - b.rank);
  return candidates.map(({ value }) => value).find(isPastDate);
}

function isPastDate(value: unknown): value is string | number {
  if (typeof value !== 'string' && typeof value !== 'number') return false;
  const time = parseDate(value);
  // A local time without an offset is read as UTC, which can put it up to a day ahead.
  return typeof time === 'number' && time < Date.now() + DAY;
}
