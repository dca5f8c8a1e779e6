import { yieldToEventLoop } from '../collections.ts';
import type { Chunk } from '../rules/memory.ts';
import { passagesOf } from '../rules/passages.ts';

// As a CEMS server cuts them, in cl100k_base tokens.
const CHUNK_TOKENS = 800;
const OVERLAP_TOKENS = 120;

export type Piece = Omit<Chunk, 'vector'>;

export const loadTokenizer = () => import('gpt-tokenizer/encoding/cl100k_base');

export async function splitIntoChunks(texts: string[]): Promise<Piece[][]> {
  if (texts.length === 0) return [];
  const { countTokens } = await loadTokenizer();
  const plainText = { disallowedSpecial: new Set<string>() };
  const count = (text: string) => countTokens(text, plainText);
  const piecesOf = (text: string): Piece[] =>
    text.length <= CHUNK_TOKENS / 3 ? [{ seq: 0, pos: 0, content: text, tokens: count(text) }] : split(text, count);
  const lists: Piece[][] = [];
  for (const text of texts) {
    const pieces: Piece[] = [];
    let start = 0;
    for (const passage of passagesOf(text)) {
      for (const piece of piecesOf(passage)) pieces.push({ ...piece, seq: pieces.length, pos: start + piece.pos });
      start += [...passage].length;
    }
    lists.push(pieces);
    await yieldToEventLoop();
  }
  return lists;
}

/** Cuts between words, and inside one only where it is very long, so that no character is cut in two. */
function split(text: string, count: (text: string) => number): Piece[] {
  const words = text.match(/\s{0,24}\S{1,24}|\s{1,24}/gu) ?? [];
  const sizes = words.map((word) => count(word));
  const pieces: Piece[] = [];
  for (let first = 0, pos = 0; first < words.length;) {
    let end = first;
    let tokens = 0;
    while (end < words.length && tokens + sizes[end]! <= CHUNK_TOKENS) tokens += sizes[end++]!;
    const joined = (to: number) => words.slice(first, to).join('');
    if (joined(end).trim()) pieces.push({ seq: pieces.length, pos, content: joined(end), tokens });
    if (end === words.length) break;
    for (let overlap = 0; overlap + sizes[end - 1]! <= OVERLAP_TOKENS;) overlap += sizes[--end]!;
    pos += [...joined(end)].length;
    first = end;
  }
  return pieces;
}
