import { createHash, randomUUID } from 'node:crypto';

export const SCOPES = ['personal', 'shared', 'team', 'company'] as const;
export const DEFAULT_USER = 'default';
export const MAX_MEMORY_BYTES = 1_000_000;

/** Who may see a memory. No comparison, prompt or result spans two audiences. */
export interface Audience {
  userId: string;
  scope: string;
  teamId: string | null;
  /** The row's values in columns that cems does not know, as JSON. The application may filter by them. Undefined until it is stored. */
  unknownValues?: string | null;
}

/** A memory without its text, light enough to list a whole store. Times are epoch milliseconds. */
export interface MemoryInfo extends Audience {
  id: string;
  project: string | null;
  category: string;
  tags: string[];
  hash: string;
  createdAt: number;
  /** When it was created, or when its text last changed, as far as cems saw. */
  saidAt: number;
  /** If it joins what was said at different times: when its oldest part was last said. */
  saidSince: number | null;
  /** False if `saidAt` is only when it was imported, or a stand-in for a missing one. */
  isDated: boolean;
  updatedAt: number;
  lastShownAt: number | null;
  /** When anybody but cems last wrote it, or a memory that it took in. */
  activeAt: number;
  /** When it was last restored, or a person changed it through cems, which lets it age afresh. */
  renewedAt: number | null;
  /** False if it came from a tool that does not note when a memory is used. */
  useRecorded: boolean;
}

export type MemoryRef = Pick<MemoryInfo, 'id' | 'hash'>;

export interface Counts {
  shown: number;
  relevant: number;
  noise: number;
  /** Only newer CEMS servers count this. */
  snippetNoise?: number;
}

export interface Memory extends MemoryInfo, Counts {
  content: string;
  /** The short form, if a CEMS server has distilled `content`. */
  shortContent?: string | null;
  title: string | null;
  source: string | null;
  retiredAt: number | null;
}

/** Two similar memories of one project, the older first, and their cosine. */
export interface Pair {
  a: Memory;
  b: Memory;
  score: number;
}

export interface Chunk {
  seq: number;
  pos: number;
  content: string;
  tokens: number | null;
  vector: Float32Array;
}

/** A text with its vectors, and the vector space that they belong to. */
export interface EmbeddedText {
  content: string;
  /** Set by an undo that restores a distilled text. The chunks are then those of this short form. */
  shortContent?: string | null;
  chunks: Chunk[];
  space: number;
  /** The vectors are another text's, for reindex to replace. */
  borrowed?: boolean;
}

export const hashOf = (text: string): string => createHash('sha256').update(text).digest('hex');

export const derivedId = (seed: string): string =>
  hashOf(seed).replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-8$3-8$4-$5');

export const audienceOf = ({ userId, scope, teamId, unknownValues }: Audience): string =>
  `${userId} ${scope} ${teamId}${unknownValues ? ` ${unknownValues}` : ''}`;

/** Memories are compared only within one audience and project. */
export const projectKeyOf = (memory: MemoryInfo): string => `${audienceOf(memory)} ${memory.project ?? ''}`;

/** Of live memories with one such key, a store can hold one. A CEMS server's index spans all of a user's projects. */
export const uniqueTextKey = (memory: MemoryInfo, byProject: boolean): string =>
  memory.hash + (byProject ? projectKeyOf(memory) : memory.userId);

export const oldestFirst = (a: MemoryInfo, b: MemoryInfo): number =>
  a.createdAt - b.createdAt || (a.id < b.id ? -1 : 1);

export function newMemory(userId: string, content: string, fields: Partial<Memory> = {}): Memory {
  const now = Date.now();
  const given = Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
  return {
    id: randomUUID(),
    scope: 'personal',
    teamId: null,
    project: null,
    category: 'general',
    tags: [],
    title: null,
    source: null,
    createdAt: now,
    saidAt: fields.createdAt ?? now,
    saidSince: null,
    isDated: true,
    updatedAt: now,
    lastShownAt: null,
    activeAt: fields.updatedAt ?? now,
    renewedAt: null,
    useRecorded: true,
    retiredAt: null,
    shown: 0,
    relevant: 0,
    noise: 0,
    ...given,
    userId,
    content,
    hash: hashOf(content),
  };
}

/** Whether chunks, in order, hold the whole text and nothing else. */
export function chunksMatch(content: string, chunks: readonly { content: string }[]): boolean {
  let [covered, nextLetter] = [0, -1];
  for (const chunk of chunks) {
    // A cut between tokens can fall inside a character.
    const text = chunk.content.replace(/^[\s\uFFFD]+|(?<!\uFFFD)\uFFFD+$/g, '').trimEnd();
    if (nextLetter < covered) nextLetter = covered + content.slice(covered).search(/[\p{L}\p{N}]|$/u);
    const start = content.lastIndexOf(text, nextLetter + 2);
    if (start < 0) return false;
    covered = Math.max(covered, start + text.length);
  }
  return chunks.length > 0 && /^[\s\uFFFD]*$/.test(content.slice(covered));
}
