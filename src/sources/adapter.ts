import { UsageError } from '../errors.ts';
import type { PartitionKeys } from '../rules/partition-keys.ts';
import type { Connection } from '../store/db/connect-server.ts';
import type { FileDiff, Planned, SourceVectors, VectorSampler } from '../store/db/mirror.ts';
import type { Mirror, Store } from '../store/db/store.ts';

/** A memory, as a source holds it. Times are epoch milliseconds. */
export interface Entry {
  text: string;
  /** The id that the application knows it by, if that is a UUID. */
  id?: string;
  owner?: string;
  /** All else that the application may tell memories apart by. No comparison, prompt or result spans two walls. */
  wall?: string;
  /** What `--project` takes. Only memories of one project are compared. */
  project?: string;
  createdAt?: number;
  updatedAt?: number;
  category?: string;
  pinned?: boolean;
  /** It is protected for as long as its place in the source says so. */
  fixed?: boolean;
  /** Limits what it may merge with: see `rules/short-items.ts`. */
  adjacencyTag?: string;
}

/** A row of a source. Its version changes whenever it does. */
export interface Found {
  key: string;
  version: string;
  /** A memory, or why it is left alone. */
  entry: Entry | string;
}

/** A file of a source, as a read-only scan found it. */
export interface ScannedFile {
  path: string;
  byteCount: number;
  /** Undefined if the file cannot be read. */
  text?: string;
  isJson: boolean;
  /** In file order. `key` is set for an item. Undefined if the file cannot be parsed. */
  blocks?: { raw: string; key?: string }[];
}

/** All that is particular to one kind of source. */
export interface Adapter {
  /** For messages: "the mem0 table public.memories". */
  name: string;
  /** The same however the source is named, and whatever its rows. Its mirror's schema is named after this. */
  place: string;
  /** How it is laid out, part by part. cems stops if that changes. */
  shape: Record<string, string>;
  /** Throws unless cems may change the source. */
  checkAccess(): Promise<void>;
  /** Throws if a setting names a field that no row has. False if there is no row to tell by. */
  checkFields(): Promise<boolean>;
  /** The keys that differ from `cems_rows`: those that have gone, and those that are new or have another version. */
  differences(mirror: Store): Promise<{ gone: string[]; changed: string[] }>;
  read(transaction: Store, keys: string[]): Promise<Found[]>;
  /** Gives each of these memories the vector of its row as its one chunk, if the source has such vectors. */
  copyVectors?(transaction: Store, memoryIds: string[]): Promise<unknown>;
  pageSize: number;
  push: Mirror['push'];
  /** For a source that is outside the transaction. */
  afterCommit?(mirror: Store): Promise<void>;
  preview?(mirror: Store, plan: Planned[]): Promise<FileDiff[]>;
  /** By memory id. Only for a table, since a mirror stores just a digest of a row's partition keys. */
  readPartitionKeys?(mirror: Store, memoryIds: string[]): Promise<Map<string, PartitionKeys>>;
  /** Only for a table. Returns those of the `keys` whose rows contain `text` in their metadata and not in their memory's text. */
  findInMetadata?(keys: string[], text: string): Promise<string[]>;
  vectors?(mirror: Store): SourceVectors;
  /** For an audit, which writes no mirror, and may find none. Vectors are those of the plain texts. */
  survey: {
    hasVectors: boolean;
    /** Left out if the application keeps no vectors. */
    vectors?: VectorSampler;
    keys(mirror?: Connection): Promise<string[]>;
    /** `text` is what a row that is left alone holds in place of a memory. */
    read(keys: string[]): Promise<(Found & { vector?: Float32Array; text?: string })[]>;
    /** Only for files. Returns them as the last call of `keys` read them. */
    listFiles?(): ScannedFile[];
  };
}

/** The source is not where it should be. `isMine` tells the places of the mirrors that it may have. */
export class MissingSource extends UsageError {
  constructor(
    message: string,
    readonly isMine: (place: string) => boolean,
  ) {
    super(message);
  }
}
