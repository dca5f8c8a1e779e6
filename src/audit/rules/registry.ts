import { hiddenCharactersRule } from './hidden-characters.ts';
import type { AuditRule } from './rule.ts';
import { secretRule } from './secret.ts';

export const AUDIT_RULES: AuditRule[] = [secretRule, hiddenCharactersRule];
