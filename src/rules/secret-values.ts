const PASSWORD = 'pass(?:word|wort|wd|phrase|code)|_pass|(?<![a-z])(?:pwd?|pin(?: code| number)?)';
const TOKEN = 'secret|token|credentials?|(?:api|access|secret|private|signing|encryption|licen[cs]e|master)[ _-]?key';
/** Most keys open nothing. */
const KEY = '(?<![a-z])(?<!(?:primary|foreign|sort|partition|cache|public|idempotency|issue|ticket|project)[ _-])key';
const NAME = String.raw`(?:(?<password>${PASSWORD})|(?<token>${TOKEN})|${KEY}|\bpass(?=[:=]))(?<plural>s)?`;
const VALUE = String.raw`(?<quote>["'\x60“‘]?)(?<value>(?:(?!</)[^\s"'\x60”’]){1,200})`;

/** A word that leaves the one before it standing alone: "sunflower and ...". */
const NEXT_PHRASE = String.raw`(?:and|but|or|for|on|at|in|if|so|now|until|since|because|unless|which)\b`;
const ASIDE = String.raw` ?\([^()\n]{1,60}\)| ?\[[^[\]\n]{1,60}\]|, [^,.\n]{1,60},`;
const PURPOSE = String.raw` (?<purpose>for|of|to|on|in|at|(?:that )?(?:i|we|you) use)(?: [^\s:=]{1,40}){0,8}?`;
const ADVERB = `now|still|just|also|always|again|[a-z]{2,15}ly(?! ${NEXT_PHRASE})`;
const VERB =
  "(?:['’]s(?! \\S{1,30} (?:is|was|has|must) )| (?:is|was|are|were|ist|be|been|remains|stays|becomes|became|(?:set|changed|reset|updated|defaults) to))";
const VERBS = `(?: (?:has|have|will|${ADVERB})){0,3}${VERB}(?:${VERB}| (?:${ADVERB})(?=[:,]?\\s)|${ASIDE}){0,3}(?::|(?=\\s))`;
const SIGN = String.raw`=>|->|:=|[:=：→]|[-–|](?= )|—|>(?=[^<>]{1,200}</)|(?<=</t[dh]>)|,?\s{0,20}"?value"?[:=]`;
const MARKUP = String.raw`(?:\*{1,2}|</?(?:b|i|em|strong|code|t[dh])>)`;
/** What may open a value on this line or the next: bold, a tag, a bullet, a fence. */
const OPENING = String.raw`${MARKUP}?\s{0,20}(?:\x60{3}\w{0,10}\n|[-*>] |${MARKUP})?`;

/** A name, perhaps what it is for, and a sign or verb that gives it a value. */
const NAME_FIRST = new RegExp(
  String.raw`${NAME}(?=["'\x60\]]?${MARKUP}?(?:${PURPOSE})??(?:${ASIDE})?${MARKUP}?` +
    String.raw`(?:[ \t]{0,8}(?<sign>${SIGN})|(?<verb>${VERBS}))(?<opening>${OPENING})${VALUE}` +
    String.raw`(?<more> (?!${NEXT_PHRASE})[^\s#(|—–-])?)`,
  'dgiu',
);
/** What follows is a value, unless it is prose: "the --password flag", "set the password to something long". */
const ANNOUNCED = new RegExp(
  String.raw`(?:(?<![\w-])--?(?:[a-z]{1,20}-){0,2}(?:pass(?:word|wd|phrase)?|pwd?|token|secret|api-?key)|` +
    String.raw`\b(?:(?:re)?set|changed?|updated?) (?:\S{1,20} ){0,3}(?:${PASSWORD}) to) (?!-)${VALUE}`,
  'dgiu',
);
/** Places in a command that take a password. Elsewhere `-p` is a port or a path. */
const IN_COMMAND = [
  String.raw`\b(?:mysql\w{0,8}|mariadb[\w-]{0,8}) (?:.{0,200}? )?-p`,
  String.raw`\b(?:sshpass|(?:docker|podman|registry|az|oc) login|mongo\w{0,8}) (?:.{0,200}? )?-p ?`,
  String.raw`\bredis-cli (?:.{0,200}? )?-a `,
  String.raw`\bcurl\b[^]{0,200}? (?:-[a-zA-Z]{0,4}u ?|--(?:proxy-)?user[ =])["']?[^\s:]{0,100}:`,
  `\\b(?:IDENTIFIED BY|identified by|PASSWORD|password) (?=')`,
].map((place) => new RegExp(place + VALUE, 'dgu'));
/** With no such link, only the value's look tells. */
const SIDE_BY_SIDE = [
  String.raw`(?:${NAME}|\bbearer|authorization["']?: ?["']?basic)(?: to)? (?=${VALUE})`,
  String.raw`(?<!\S)${VALUE}["'\x60”’]? (?:is|as) (?:the|my|our) (?:\S{1,20} ){0,2}(?:${NAME})\b(?! \p{L}+er\b)`,
].map((source) => new RegExp(source, 'dgiu'));
/** However the sentence runs, a jumble of letters and digits near one of these is likely its value. */
const NEARBY_PASSWORD =
  /pass(?:word|wd|phrase|code)|\bpwd?\b|\bcred(?:ential)?s\b|\b(?:log|sign) ?in(?::| (?:with|as|is)\b)/i;
const NEARBY_TOKEN = new RegExp(TOKEN, 'i');
const ANY_NAME = new RegExp(NAME, 'i');
const REACH = 100;
/** A short commit hash is none. */
const JUMBLE = /^(?![\da-f]{7,12}\.?$)(?=.*[a-z])(?:(?=.*\d).*[!#%&]|.*\d[a-zA-Z]+\d|[^A-Z]*[A-Z].*\d[\da-z])/;
const IN_URL = /:\/\/[^\s:/@]{0,100}:(?!(?:pass(?:word)?|secret)@)(?<value>[^\s/@]{1,200})@/dgi;
/** Well-known shapes that the scanner's preset lacks. */
const ISSUED = /\b(?:eyJ[\w-]{10,500}\.eyJ|(?:[sr]k_(?:live|test)_|glpat-|hf_|AIza)[\w-]{0,9}[A-Za-z\d]{16})/g;

/** A variable, a path, code, a blank to fill in or a mask: it tells where the secret is. */
const STAND_IN =
  /^(?:\$[{(]|\$[A-Za-z_]+$|%\w+%$|[<{[=]|[~.]{0,2}\/|\w+:\/\/|(?:your|YOUR)\D*$|[*xX.•…]+$|[\w.]+[([]|[A-Za-z_]+(?:\.[A-Za-z_]+)+!?$|[A-Z]+(?:_[A-Z]+)+$)/;
/** A Markdown link, a file path or an issue reference. */
const REFERENCE = /^\(?\[.*\]\(|^[\w.-]+(?:\/[\w.-]+)+\.[a-z]{2,4}(?:[@:][\w.]+)?$|^[\w-]+\/[\w.-]+#\d+$/;
/** On the line after a name, this starts a sentence, the next YAML key, the next variable or a heading, and is no value. */
const STATEMENT = /^(?:[A-Za-z]+ [a-z]|[A-Za-z_-]+:(?!\S)|[A-Z][A-Z\d]*_[A-Z\d_]+=|#{1,6} )/;
/** Matches at a cell of a table's header row, which the delimiter row follows. */
const HEADER_CELL = /^[^\n]{0,300}\|\s*\n[ \t]*\|[ :]*-{3}/;
/** Ends like a participle, an adjective or an adverb. With a capital it is a name: "Butterfly". */
const QUALITY = /^(?![A-Z][a-z])\D*(?:ed|ED|ing|ble|al|ary|ory|ive|ly|ous|less|ful)$/;
/** What else is said of a secret, or of its type or algorithm. */
const DESCRIPTION = new RegExp(
  String.raw`-(?:[a-z]+ed|bits?|char\w*|digits?|only|use|specific)$|^(?:aes|rsa|sha|hs|rs|ed|argon|base|oauth|uuidv|pbkdf)-?\d|` +
    '^(?:weak|strong|long|short|wrong|right|(?:in)?correct|(?:in)?valid|(?:in)?secure|(?:un)?safe|secrets?|private|public|empty|' +
    'blank|(?:un|pre-?)?set|unknown|unique|random|hidden|forgotten|lost|gone|fine|good|same|simple|complex|known|here|there|' +
    'required|optional|different|easy|hard|(?:long|short|strong|weak)er|stale|opaque|present|absent|ready|important|sufficient|' +
    'kept|sent|held|read|reset|built|made|left|(?:re)?written|given|taken|chosen|shown|stolen|broken|found|drawn|' +
    'never|only|always|still|just|also|often|very|more|less|both|either|neither|what|whatever|where|that|this|their|some|something|' +
    'with|without|from|into|under|over|inside|behind|within|about|after|before|when|instead|part|case|plain|plaintext|' +
    'better|worse|current|length|strength|hash|expiry|write|inherit|include|omit|same-origin|' +
    'flags?|options?|arguments?|parameters?|switch|bcrypt|scrypt|1password|(?:no|else|some)where|per-.*)$',
  'i',
);
const IN_CODE = /^(?:string|number|boolean|true|false|null|none|undefined)$/i;
const describes = (value: string) => [QUALITY, DESCRIPTION, IN_CODE].some((pattern) => pattern.test(value));

/**
 * Yields the offset of each value that `text` gives as a password, token, key or secret, in no particular order and
 * possibly repeated. It errs toward a match, but misses:
 * - a secret under another name ("the door code"), or a name in another language;
 * - an unquoted password of under four characters, a token of under six, and a key that is a plain word or has under eight;
 * - a value that reads as a description ("amazing"), a path, a variable or code;
 * - a plain word that comes before its name, has no verb or sign ("use password sunflower"), stands under a table's
 *   heading, is one of several, or is followed by more words, unless it comes straight after "password is".
 */
export function* findSecretValues(text: string): Generator<number> {
  function* findValues(pattern: RegExp, isSecret: (found: Found) => boolean) {
    for (const { groups = {}, indices } of text.matchAll(pattern)) {
      const value = groups.value!.replace(/[.,;:)}*]{1,4}$/, '');
      const endsClause = !groups.more || value !== groups.value;
      const [start] = indices!.groups!.value!;
      const isNextStatement =
        groups.sign && !groups.quote && groups.opening?.includes('\n') && STATEMENT.test(text.slice(start, start + 80));
      const isHeaderCell = groups.sign === '|' && HEADER_CELL.test(text.slice(start, start + 320)) && !/\d/.test(value);
      if (!value || isNextStatement || isHeaderCell || isPlaceholder(value) || REFERENCE.test(value)) continue;
      if (isSecret({ ...groups, value, endsClause })) yield start;
    }
  }
  for (const { index } of text.matchAll(ISSUED)) yield index;
  for (const pattern of [IN_URL, ...IN_COMMAND]) yield* findValues(pattern, () => true);
  yield* findValues(NAME_FIRST, isGiven);
  yield* findValues(ANNOUNCED, ({ value }) => value.length >= 4 && !describes(value));
  yield* findJumblesNearNames(text);
  for (const pattern of SIDE_BY_SIDE)
    yield* findValues(pattern, ({ value, password }) => looksRandom(value, password ? 6 : 16));
}

export const isPlaceholder = (value: string): boolean => STAND_IN.test(value);

/** Whether `text` has a word that can introduce a secret's value. */
export const mentionsSecret = (text: string): boolean => ANY_NAME.test(text) || NEARBY_PASSWORD.test(text);

interface Found {
  password?: string;
  token?: string;
  plural?: string;
  purpose?: string;
  sign?: string;
  verb?: string;
  quote?: string;
  value: string;
  endsClause: boolean;
}

/** A password may be any word. The vaguer the name, the more its value must look the part. */
function isGiven({ password, token, plural, purpose, sign, verb, quote, value, endsClause }: Found): boolean {
  // In lower case, "pin" usually refers to a version, so its value must be numeric or look random.
  if (/^[Pp]in$/.test(password ?? '')) return /^\d{4}/.test(value) || looksRandom(value, 6);
  // "The token's permissions" is a possessive.
  if (!password && /^['’]s$/.test(verb ?? '')) return looksRandom(value, 8);
  if (!password && (!token || plural)) return looksRandom(value, 8);
  if (password && quote) return true;
  if (value.length < (password ? 4 : 6) || (sign === '=' ? IN_CODE.test(value) : describes(value))) return false;
  // "Password: ask at the desk" is advice, and "the secret to bread is patience" no credential.
  if (password) return endsClause || sign === '=' || /[\d!@#$%^&*]/.test(value) || !(sign || plural || purpose);
  const isIdiom = sign === undefined && /^(?:to|of)$/i.test(purpose ?? '');
  return /\d/.test(value) || value.length >= 20 || Boolean(quote) || (endsClause && !isIdiom);
}

function* findJumblesNearNames(text: string): Generator<number> {
  for (const { 0: word, index } of text.matchAll(/[^\s"'`“”‘’()<>|,;:=]{8,200}/g)) {
    // In a query string, "20&sort_by" is a number and the next parameter's name.
    if (text[index + word.length] === '=' && /^\d+&\w+$/.test(word)) continue;
    if (!JUMBLE.test(word) || STAND_IN.test(word) || DESCRIPTION.test(word) || /[/.]\w/.test(word)) continue;
    const around = text.slice(Math.max(0, index - REACH), index + word.length + REACH);
    // Talk of tokens is full of names like ERC20Snapshot.
    if (NEARBY_PASSWORD.test(around) || (/\d\D+\d/.test(word) && NEARBY_TOKEN.test(around))) yield index;
  }
}

const looksRandom = (value: string, shortest: number) =>
  value.length >= shortest &&
  /\d|[a-z][A-Z]{2}/.test(value) &&
  /[a-z]/i.test(value) &&
  !describes(value) &&
  !/^v?\d+\.\d|@\d/.test(value);
