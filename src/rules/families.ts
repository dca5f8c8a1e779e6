const DAYS = '(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?';
const MONTHS =
  'jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?';
const CALENDAR = new RegExp(`^(?:${DAYS}|${MONTHS}),?$`, 'i');
const LONGEST = 2000;

/** The stretches of a text between the words that a program would fill in: numbers, ids, times and dates. */
export function fixedParts(text: string): string[] {
  const parts = [''];
  for (const word of text.slice(0, LONGEST).split(/(\s+)/)) {
    if (/\d/.test(word) || CALENDAR.test(word)) parts.push('');
    else parts[parts.length - 1] += word;
  }
  return parts.flatMap((part) => part.trim() || []);
}

/** The same for texts that one program wrote from one template, such as heartbeats. */
export const templateOf = (text: string): string => fixedParts(text).join('\n');
