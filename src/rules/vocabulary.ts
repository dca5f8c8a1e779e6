const set = (words: string) => new Set(words.split(/\s+/));

/** Each spelling in a group stands for the group's first. */
const spellings = (groups: string) =>
  new Map(
    groups.split(/,\s+/).flatMap((group) => {
      const names = group.split(' ');
      return names.map((name) => [name, names[0]!] as const);
    }),
  );

export const ARTICLES = set('a an the');

/** A negation bears on the next word that is not one of these. */
export const FILLERS = set(`a an the and or of to for in on at by with as is are be been being am was were it its this
  that these those there which who we our us you your they their them i my he she his her do does did has have had will
  would can could should must may so then also please very just into via any all ever yet longer
  der die das den dem des ein eine einen einem einer und ist sind wird werden im zu von mit für
  le la les un une de du et est sont el los las y es en 的 了 是 在 和 は が を に の で と も です ます`);

/** Words after which a negation no longer applies. */
export const CLAUSE_OPENERS = set('but because since however although while so aber sondern mais pero');

/** How a phrase begins that can stand at either end of its sentence. */
export const PHRASE_OPENERS = set(`for in on at by with without from to after before during until when whenever while
  if unless every each`);

export const NEGATIONS = set(`not no never none nor neither nothing nobody nowhere
  nicht kein keine keinen keinem keiner keines nie niemals nichts pas jamais aucun aucune nunca ningún ninguna não nem
  non niet geen nooit inte ikke aldrig не нет никогда нельзя değil नहीं मत لا لم لن ليس לא אין không 안 못`);

/** In scripts without spaces, and where words take endings, a negation is part of a word. */
export const NEGATING_PART = /[不没沒无無非别別未勿莫]|禁止|ない|なかっ|ません|않|없|금지|ไม่|ห้าม/u;

/** Ordinary words, which may come and go. They can also stand in for a negation of the same thing. */
export const REFUSALS = set(`avoid avoids avoided avoiding without instead than forbidden prohibited disallowed
  hardly no- non- ohne sans sin sem senza без`);

/** Written in capitals for stress, not as names. */
export const STRESSED = set('always must should only all do important note warning critical');

const counting = (words: string, valueAt: (index: number) => number) =>
  words.split(/\s+/).map((word, index) => [word, valueAt(index)] as const);

export const NUMBER_WORDS = new Map([
  ...counting(
    `zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
    eighteen nineteen`,
    (index) => index,
  ),
  ...counting('twenty thirty forty fifty sixty seventy eighty ninety', (index) => 20 + 10 * index),
  ...counting('first second third fourth fifth sixth seventh eighth ninth tenth', (index) => index + 1),
  ...counting('eleventh twelfth', (index) => index + 11),
  ...counting('once twice', (index) => index + 1),
]);

/** Number words that more often count nothing ("the one that", "mobile first"). They may stand for a number. */
export const LOOSE_NUMBERS = set('one once first second');

export const MONTHS = 'january february march april may june july august september october november december'.split(
  ' ',
);

/** Words that pin down an amount or a day, even in lower case. */
export const MEASURES = set(`hundred thousand million billion dozen half
  monday tuesday wednesday thursday friday saturday sunday`);

/** Units count after a number. */
export const UNITS =
  spellings(`ms millisecond msec, second sec s, minute min, hour hr h, day d, week wk, month, year yr,
  % percent, $ dollar usd, € euro eur, am, pm, byte, bit, kb kilobyte, mb megabyte, gb gigabyte, tb terabyte, kib, mib,
  gib, px pixel, rem, em, kg kilogram, g gram, mg milligram, lb pound, oz ounce, l litre liter, ml, km kilometre kilometer,
  m metre meter, cm centimetre centimeter, mm millimetre millimeter, mile mi, ft foot feet, inch inches, k`);

/** A sign, and the words that can spell it out. */
export const SIGNS = spellings(`< under below less fewer, > over above more greater exceeds, <= ≤ most, >= ≥ least,
  != ≠, - minus, + plus`);
