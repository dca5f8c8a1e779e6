// A CEMS server distils a long memory into a short form. `Memory.content` is then the long text, and `shortContent` the short one.
import { hashOf, type Memory } from './memory.ts';

export type DistillableText = Pick<Memory, 'content' | 'shortContent'>;

const listWords = (text: string) => text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];

/**
 * Returns the short form on a line of its own if it has words that the long text lacks, or else ''. The server rewrites
 * a session summary's short form without touching its long text, so the short form may be the only copy of a fact.
 */
export function getShortFormSuffix({ content, shortContent }: DistillableText): string {
  if (!shortContent) return '';
  const longWords = new Set(listWords(content));
  return listWords(shortContent).every((word) => longWords.has(word)) ? '' : `\n${shortContent}`;
}

/** Returns every text that a memory holds, for a search or a scan. */
export const joinTexts = ({ content, shortContent }: DistillableText): string =>
  shortContent ? `${content}\n${shortContent}` : content;

/** Returns the value of the column `content`, which is the text that the chunks and the unique index are made from. */
export const getStoredContent = ({ content, shortContent }: DistillableText): string => shortContent ?? content;

export const getStoredHash = ({ hash, shortContent }: Pick<Memory, 'hash' | 'shortContent'>): string =>
  shortContent == null ? hash : hashOf(shortContent);
