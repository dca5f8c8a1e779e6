import { findSecretValues, isPlaceholder } from './secret-values.ts';

/** Whatever the scanner finds has one of these shapes, so most texts need not wait for it to load. */
const MAY_BE_ISSUED = /\S{36}|[_-][\w-]{20}|A[A-Z\d]{19}|\bx(?:ox.|app)-/;
/** The scanner slows with the square of its findings, so it reads overlapping pieces. Its longest pattern fits the overlap. */
const [PIECE, STEP] = [32_000, 19_000];

let scanner: ReturnType<typeof loadScanner> | undefined;

/** Whether the text seems to hold a secret's value, as opposed to talk about one. */
export const holdsSecret = async (text: string): Promise<boolean> => !(await findSecrets(text).next()).done;

/** Yields the offset of each secret in `text`, in no particular order and possibly repeated. */
export async function* findSecrets(text: string): AsyncGenerator<number> {
  yield* findSecretValues(text);
  if (!MAY_BE_ISSUED.test(text)) return;
  scanner ??= loadScanner();
  const scanPiece = await scanner;
  for (let start = 0; start < text.length; start += STEP)
    for (const offset of await scanPiece(text.slice(start, start + PIECE))) yield start + offset;
}

/** Whether `match` is a URL whose password is a placeholder, such as `[password]`. */
function hasPlaceholderPassword(match: string): boolean {
  const password = /^[\w+:]{1,30}:\/\/[^\s:/@]*:([^\s/@]+)@/.exec(match)?.[1];
  return password !== undefined && isPlaceholder(password);
}

async function loadScanner() {
  const [{ lintSource }, { rules: preset }] = await Promise.all([
    import('@secretlint/core'),
    import('@secretlint/secretlint-rule-preset-recommend'),
  ]);
  // The preset's one filter would obey a "secretlint-disable" in the text.
  const rules = preset
    .filter(({ meta }) => !meta.id.endsWith('filter-comments'))
    .map((rule) => ({ id: rule.meta.id, rule, options: { enableIDScanRule: true } }));
  return async (content: string) => {
    const source = { content, filePath: 'memory.txt', contentType: 'text' } as const;
    const { messages } = await lintSource({ source, options: { config: { rules } } });
    return messages.flatMap(({ range }) => (hasPlaceholderPassword(content.slice(...range)) ? [] : range[0]));
  };
}

const HARMLESS =
  /^(?:passwords?|tokens?|keys?|secrets?|credentials?|api|bearer|the|a|an|is|was|for|of|to|in|on|with|and|use|my|our)[:,]?$/i;

/** Any word may be the secret, so only those stay that say what kind it is. */
export function masked(text: string): string {
  const words = text.slice(0, 2000).split(/\s+/);
  const namesOne = (word = '') => HARMLESS.test(word) && word.length > 4;
  // "The password is secret" gives its value in a harmless word.
  const shown = words.map((word, index) =>
    HARMLESS.test(word) && !(namesOne(word) && words.slice(0, index).some(namesOne)) ? word : '•••',
  );
  return shown.filter((word, index) => word !== '•••' || shown[index - 1] !== word).join(' ');
}
