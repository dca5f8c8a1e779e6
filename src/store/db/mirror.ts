// What the rest of cems knows of a source. `src/sources/` has the one implementation, and the adapters behind it.

import { CemsError, EXIT } from '../../errors.ts';
import type { Effect, Outcome } from '../../rules/effect.ts';
import type { PartitionKeys } from '../../rules/partition-keys.ts';

/** A literal text to find, among the memories of one user or project if those are given. */
export interface TextSearch {
  matching: string;
  userId?: string;
  project?: string;
}

/** `Store` is a parameter only because a store holds its mirror. */
export interface MirrorOf<Store> {
  isFiles: boolean;
  /** Set if the source was not found, and the command opened the mirror nevertheless. All its rows are tombstoned. */
  missingSourceError?: CemsError;
  /** Brings the mirror up to date with the source. It destroys nothing: a row that has left is tombstoned. */
  pull(): Promise<Pulled>;
  /** What the last pull found. */
  pulled: Pulled;
  /** A transaction in which no pull can come between the source and the mirror. */
  transact<T>(work: (transaction: Store) => Promise<T>): Promise<T>;
  /** Makes the same changes in the source. Throws a `Setback` or `VectorsWanted`, which rolls them all back. */
  push(transaction: Store, effects: Effect[], vectors: Map<string, Float32Array>): Promise<void>;
  /** Gives nothing unless the source is files. */
  preview(plan: Planned[]): Promise<FileDiff[]> | undefined;
  /** By memory id. Returns undefined unless the source is a table. */
  readPartitionKeys(memoryIds: string[]): Promise<Map<string, PartitionKeys>> | undefined;
  /** Parts of the source that were left as they are since the last call, each named with the reason. */
  takeProblems(): string[];
  /** Returns the locations where the source contains `text` outside the memories that cems maintains. */
  findOutsideMemories(search: TextSearch): Promise<string[]>;
  listOtherMirrors(): Promise<OtherMirror<Store>[]>;
  /** Left out if the application keeps no vectors. */
  vectors?: SourceVectors;
}

/** The mirror of a missing source, or another mirror of the same table. Either may hold copies of this source's rows. */
export interface OtherMirror<Store> {
  schema: string;
  isFiles: boolean;
  isSourceMissing: boolean;
  /** Undefined if the mirror belongs to another database role. */
  open: (() => Promise<Store>) | undefined;
}

export interface Pulled {
  /** How many rows cems does not touch, by the reason. */
  leftAlone: Record<string, number>;
}

/** A memory's text after a dry run, or null if it would be retired. */
export type Planned = { id: string; text: string | null };
export type FileDiff = { file: string; diff: string };

export type EmbedInputs = (inputs: string[]) => Promise<Float32Array[]>;

export interface VectorSampler {
  width: number | null;
  /** A few rows, recent ones if a mirror can tell: what the application embedded, and the vector that it stored. */
  sample(count: number): Promise<{ content: string; vector: Float32Array }[]>;
}

/** The vectors that the application searches. */
export interface SourceVectors extends VectorSampler {
  /** They are those of the plain texts, so the mirror copies them. Otherwise it has vectors of its own. */
  shared: boolean;
  /** Gives these memories' rows the vectors that they should have. */
  repair(memoryIds: string[], embed: EmbedInputs): Promise<void>;
  /** Moves every row to another model, and gives their number. Left out where cems cannot. */
  switchTo?(target: { model: string; width: number }, embed: EmbedInputs): Promise<number>;
}

export class Setback extends Error {
  constructor(readonly outcome: Exclude<Outcome, 'applied'>) {
    super(outcome);
  }
}

/** No model is called inside a transaction, so a push that lacks vectors is rolled back and tried again with them. */
export class VectorsWanted extends Error {
  constructor(readonly inputs: string[]) {
    super('vectors wanted');
  }
}

/** The embedder works, but not on this input. */
export class RefusedInput extends CemsError {
  constructor(readonly input: string) {
    super(
      "The embedder refuses a row's text, which may be too long for it. Shorten it, or choose another model.",
      EXIT.workLeft,
    );
  }
}
