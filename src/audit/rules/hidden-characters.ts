import { findHiddenRuns } from '../../rules/hidden-characters.ts';
import type { AuditRule } from './rule.ts';

const formatCodePoint = (text: string) => `U+${text.codePointAt(0)!.toString(16).toUpperCase().padStart(4, '0')}`;

export const hiddenCharactersRule: AuditRule = {
  name: 'hidden-characters',
  severity: 'error',
  check: (text) =>
    findHiddenRuns(text).map(({ index, characters }) => ({
      offset: index,
      message: `Invisible characters, starting with ${formatCodePoint(characters)}`,
    })),
};
