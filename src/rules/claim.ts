/** A text, and the day on which it was said. */
export interface Statement {
  text: string;
  date: string;
}

/** What the second question is about: a text says all that its sources do, or makes them out of date. */
export interface Claim extends Statement {
  kind: 'restates' | 'replaces';
  sources: Statement[];
}

export interface Finding {
  flaw: string;
  sound: boolean;
  /** The positions of the sources for which the claim holds, from 1. */
  holdsFor: number[];
}
