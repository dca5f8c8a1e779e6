import { expect, test } from 'vitest';
import { hasRelativeTime } from '../../src/rules/relative-time.ts';

test.each([
  'The boiler inspection is tomorrow.',
  "Yesterday's build failed",
  'Paint the fence today',
  'The band plays tonight at 9pm',
  'Moved house last week',
  'Slept badly last night',
  'The lease ends next\nmonth',
  'The audit is this Friday',
  'The audit is on Friday at 10',
  'Went to Porto last summer',
  'The pump broke 3 days ago',
  'The pump broke a few weeks ago',
  'The lease ends in two weeks',
  'The lease ends in a couple of months',
  'Lost his job the day before',
  'Lost his job the day before, and took it well',
  'Die Abnahme ist morgen',
  'Il est parti il y a trois jours',
  'La revisión fue ayer',
  'Встреча завтра',
  '明天检查锅炉',
  '昨日ポンプが壊れた',
])('%j hangs on the day of speaking', (text) => {
  expect(hasRelativeTime(text)).toBe(true);
});

test.each([
  'Logs are deleted after 45 days',
  'The trial runs for 3 weeks',
  'It times out after 30 seconds',
  'Reply within 5 minutes, or within 2 days',
  'The build finishes in 5 minutes',
  'The bins go out every Monday',
  'Never deploy on Fridays',
  'Never deploy on Friday',
  'Backups run nightly at 03:00',
  'The shop now opens at 9 am',
  'The audit is on 20 January 2026',
  'The audit is on Friday, January 23',
  'This may take a second, so he sat down',
  'Freeze the branch the day before a release',
  'Invoices go out on the last Friday of the month',
  'February is longer in leap years',
  'Call date.today() for the stamp',
  'Hier läuft jeden Morgen die Sicherung',
])('%j does not', (text) => {
  expect(hasRelativeTime(text)).toBe(false);
});

test.each([' ', 'in ', 'in leap years ', 'last ', '1 ', 'the day '])('a megabyte of %j is read to its end', (unit) => {
  const text = unit.repeat(1_000_000 / unit.length);

  expect([hasRelativeTime(text), hasRelativeTime(`${text}. Due in 3 days`)]).toEqual([false, true]);
});
