import * as z from 'zod';
import { sourceSetting } from './source.ts';

const WEEKDAYS = ['sunday', 'monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday'];

function whole(min: number, max: number) {
  const error = `must be a whole number from ${min} to ${max}`;
  return z.string().regex(/^\d+$/, error).transform(Number).pipe(z.number().min(min, error).max(max, error));
}

const cosine = z
  .string()
  .transform(Number)
  .refine((value) => value > 0 && value <= 1, 'must be a number above 0 and at most 1, such as 0.9');
const days = (least = 1) =>
  z.union([z.stringbool({ truthy: [], falsy: ['off'] }).transform(() => null), whole(least, 36_500)], {
    error: `must be a number of days from ${least} to 36500, or "off"`,
  });
/** Returns 0 (Sunday) to 6, or -1. A CEMS server also accepts a list, a range or `*`, of which the first day counts. */
function parseWeekday(text: string): number {
  if (text === '*') return 0;
  const indexes = text.split(/\s*[,-]\s*/).map((day) => {
    if (/^[0-7]$/.test(day)) return Number(day) % 7;
    return WEEKDAYS.findIndex((name) => day.length >= 3 && name.startsWith(day.toLowerCase()));
  });
  return indexes.includes(-1) ? -1 : indexes[0]!;
}

const weekday = z
  .string()
  .transform(parseWeekday)
  .refine((day) => day >= 0, 'must be 0 (Sunday) to 6, or the name of a day');
const list = z.string().transform((text) => text.split(',').flatMap((item) => item.trim() || []));
const webUrl = z.url({ protocol: /^https?$/, error: 'must be a URL that starts with http:// or https://' });
const providerUrl = webUrl.refine((url) => !/^\w+:\/\/[^/]*@/.test(url), 'must hold no password; use the key setting');
const key = z.string().regex(/^[\x21-\x7e]+$/, 'must be plain ASCII without spaces; paste the key again');
const databaseUrl = z
  .string()
  // A CEMS server names its Python driver in the scheme.
  .transform((url) => url.replace(/^(postgres(?:ql)?)\+\w+:/, '$1:'))
  .refine(
    (url) => /^postgres(ql)?:\/\/[^#]*$/.test(url) && URL.canParse(url.replace('@/', '@localhost/')),
    'must look like postgres://user:password@host:5432/database, with # / ? @ in the password percent-encoded',
  );

/** Every setting that cems reads, with its default. */
export const settingsSchema = z.object({
  CEMS_DATABASE_URL: databaseUrl.optional(),
  PGSSLMODE: z.string().optional(),
  PGSSLROOTCERT: z.string().optional(),
  CEMS_DATA_DIR: z.string().optional(),
  CEMS_SOURCE: sourceSetting.optional(),
  CEMS_SOURCE_OWNER: z.string().optional(),
  CEMS_KEEP_RETIRED_DAYS: days(0).prefault('30'),
  CEMS_LLM_BASE_URL: providerUrl.optional(),
  CEMS_LLM_API_KEY: key.optional(),
  OPENAI_API_KEY: key.optional(),
  OPENAI_BASE_URL: providerUrl.optional(),
  OPENROUTER_API_KEY: key.optional(),
  CEMS_EMBEDDING_BASE_URL: providerUrl.optional(),
  CEMS_EMBEDDING_API_KEY: key.optional(),
  CEMS_EMBEDDING_BACKEND: z.string().optional(),
  CEMS_LLAMACPP_BASE_URL: providerUrl.prefault('http://localhost:8081'),
  CEMS_LLAMACPP_EMBED_MODEL: z.string().optional(),
  CEMS_LLAMACPP_API_KEY: key.optional(),
  CEMS_LLM_MODEL: z.string().optional(),
  CEMS_CHECK_MODEL: z.string().optional(),
  CEMS_EMBEDDING_MODEL: z.string().optional(),
  CEMS_MODEL_DIR: z.string().optional(),
  HF_ENDPOINT: webUrl.prefault('https://huggingface.co'),
  CEMS_EMBEDDING_DIMENSION: whole(1, 16_000).optional(),
  CEMS_LLM_CONCURRENCY: whole(1, 256).prefault('16'),
  CEMS_LLM_CONTEXT_TOKENS: whole(1024, 10_000_000).optional(),
  CEMS_LLM_TIMEOUT_SECONDS: whole(1, 3600).prefault('180'),
  CEMS_MAX_TOKENS: whole(1, 1e12).prefault('2000000'),
  CEMS_DEDUP_AUTOMERGE_THRESHOLD: cosine.prefault('0.98'),
  CEMS_DEDUP_LLM_THRESHOLD: cosine.prefault('0.80'),
  CEMS_DEDUP_AUTOMERGE: z.enum(['wording', 'cosine'], 'must be "wording" or "cosine"').prefault('wording'),
  CEMS_RECONCILE_THRESHOLD: cosine.prefault('0.60'),
  CEMS_STALE_DAYS: days().prefault('90'),
  CEMS_ARCHIVE_DAYS: days().optional(),
  CEMS_PROTECTED_CATEGORIES: list.prefault('gate-rules,guidelines,preferences,category-summary,session-summary'),
  CEMS_REFLECT_CATEGORIES: list.prefault('observation,session-summary'),
  CEMS_NIGHTLY_HOUR: whole(0, 23).prefault('3'),
  CEMS_WEEKLY_DAY: weekday.prefault('0'),
  CEMS_WEEKLY_HOUR: whole(0, 23).prefault('4'),
  CEMS_MONTHLY_DAY: whole(1, 31).prefault('1'),
  CEMS_MONTHLY_HOUR: whole(0, 23).prefault('5'),
  CEMS_API_KEY: key.optional(),
  CEMS_HEALTHCHECK_URL: webUrl.optional(),
  CEMS_METRICS_FILE: z.string().optional(),
});

export type SettingValues = z.output<typeof settingsSchema>;
export type SettingName = keyof SettingValues;
export const SETTING_NAMES = Object.keys(settingsSchema.shape) as SettingName[];
