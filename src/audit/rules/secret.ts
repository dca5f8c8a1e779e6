import { findSecrets, masked } from '../../rules/secrets.ts';
import { splitIntoPassages } from '../passages.ts';
import type { AuditRule, RuleMatch } from './rule.ts';

const MAX_CONTEXT_LENGTH = 80;

/** Returns the part of its line that leads up to `offset`, with the value and every other unknown word masked. */
function maskContext(text: string, offset: number): string {
  const precedingText = text.slice(Math.max(0, offset - MAX_CONTEXT_LENGTH), offset);
  return masked(
    `${precedingText
      .split(/[\r\n]/)
      .at(-1)!
      .replace(/^[\s>*+-]+/, '')} •••`.trimStart(),
  );
}

export const secretRule: AuditRule = {
  name: 'secret',
  severity: 'error',
  async check(text, isWholeFile) {
    const matches: RuleMatch[] = [];
    for (const passage of isWholeFile ? splitIntoPassages(text) : [{ offset: 0, text }]) {
      for await (const offset of findSecrets(passage.text))
        matches.push({
          offset: passage.offset + offset,
          message: `Possible secret: ${maskContext(passage.text, offset)}`,
        });
    }
    return matches;
  },
};
