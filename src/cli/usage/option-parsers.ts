import { InvalidArgumentError } from 'commander';

export const wholeNumber =
  (least = 0, most = 1e12) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(
      `It must be a whole number${most < 1e12 ? ` from ${least} to ${most}` : `, ${least} or more`}.`,
    );
  };

/** An unset shell variable must not widen a command to everything. */
export function notBlank(text: string): string {
  if (text.trim()) return text;
  throw new InvalidArgumentError('It must not be empty.');
}

export function accountName(text: string): string {
  if (/^\w[\w.-]*$/.test(text)) return text;
  throw new InvalidArgumentError('It must be the name of an account on this host.');
}

export function parseScheduleName(text: string): string {
  if (/^[a-z\d][\w-]{0,63}$/i.test(text)) return text;
  throw new InvalidArgumentError(
    'It must be at most 64 letters, digits, "-" or "_", and start with a letter or digit.',
  );
}

const MINUTES = { m: 1, h: 60, d: 1440, w: 10_080 };

/** A date without a zone is in the host's, as every time that cems prints. */
export function pointInTime(text: string): Date {
  const [, amount, unit] = /^(\d{1,5}) ?([mhdw])(?:in(?:ute)?|our|ay|eek)?s?(?: ago)?$/.exec(text) ?? [];
  if (amount) return new Date(Date.now() - Number(amount) * MINUTES[unit as keyof typeof MINUTES] * 60_000);
  const [, day, time = 'T00:00'] = /^(\d{4}-\d\d-\d\d)([T ]\d\d:.+)?$/.exec(text) ?? [];
  const date = new Date(`${day}T${time.slice(1)}`);
  if (date.getTime() >= 0 && new Date(day!).toISOString().startsWith(day!)) return date;
  throw new InvalidArgumentError(
    'It must be a date such as 2027-01-04 or "2027-01-04 03:00", or a span such as 12h, 7d or 2w.',
  );
}
