/** A problem in a text. `offset` is in UTF-16 code units, and `message` must be safe to show. */
export interface RuleMatch {
  offset: number;
  message: string;
}

/** A check that needs no model. Each rule is one file of this directory, listed in `registry.ts`. */
export interface AuditRule {
  name: string;
  severity: 'error' | 'warning';
  /** Returns the problems in `text`, which is a whole Markdown file or else one value of a row or a JSON file. */
  check(text: string, isWholeFile: boolean): RuleMatch[] | Promise<RuleMatch[]>;
}
