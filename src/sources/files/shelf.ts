import { CemsError } from '../../errors.ts';
import { hashOf } from '../../rules/memory.ts';
import type { Connection } from '../../store/db/connect-server.ts';
import { json, query, type Store } from '../../store/db/store.ts';
import { checkWritable, discardDraft, listFiles, readText } from './disk.ts';
import { type Document, type Edit, readDocument, type Slot, slotsOf } from './document.ts';
import { findRenames } from './find-renames.ts';
import { Unusable } from './format.ts';
import { listMirroredFiles } from './list-mirrored-files.ts';
import { applyPendingWrite, type PendingWrite } from './pending-write.ts';
import { dropExpiredSlots, findKeysWithHistory } from './slot-expiry.ts';

interface Filed {
  name: string;
  digest: string;
  slots: Slot[];
  pending: PendingWrite | null;
}

/** The files of a source, with what the mirror knows of each. Every method but `readPlainly` needs a transaction. */
export class Shelf {
  private readonly parsed = new Map<string, Document>();

  constructor(
    private readonly root: string,
    /** Told of each file that is left as it is. */
    private readonly report: (path: string, why: string) => void,
  ) {}

  /** Gives nothing, and names the file, if that is the trouble. */
  attempt<T>(path: string, work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof Unusable)) throw error;
      this.report(path, error.message);
      return undefined;
    }
  }

  async readPlainly(mirror?: Connection): Promise<Document[]> {
    const known = mirror && (await this.filed(mirror));
    return [...listFiles(this.root)].flatMap(
      ([name, path]) =>
        this.attempt(path, () => readDocument(name, path, readText(path), known?.get(name)?.slots)) ?? [],
    );
  }

  /** Every file as it is now. `unread` are the keys in those that cannot be read, which have therefore not gone. */
  async read(transaction: Store): Promise<{ documents: Document[]; unread: Set<string> }> {
    await this.finish(transaction);
    const files = await listMirroredFiles(transaction, this.root);
    const known = await this.followRenames(transaction, files);
    const reservedKeys = new Set([...known.values()].flatMap(listKeys));
    const [documents, unread] = [[] as Document[], new Set<string>()];
    for (const [name, path] of files) {
      // No draft is at work, since `finish` has taken the lock.
      this.attempt(path, () => discardDraft(path));
      const { digest, slots = [] } = known.get(name) ?? {};
      const document = this.attempt(path, () => this.parse(name, path, readText(path), slots, reservedKeys));
      if (document) documents.push(document);
      else for (const [, key] of slots) if (key) unread.add(key);
      if (document && hashOf(document.text) !== digest)
        await this.file(transaction, await dropExpiredSlots(transaction, document));
    }
    const missingFiles = [...known.values()].filter(({ name }) => !files.has(name));
    const keptKeys = await findKeysWithHistory(transaction, missingFiles.flatMap(listKeys));
    const expiredNames = missingFiles
      .filter((file) => !listKeys(file).some((key) => keptKeys.has(key)))
      .map(({ name }) => name);
    if (expiredNames.length > 0) await query(transaction)`delete from cems_files where name = any(${expiredNames})`;
    return { documents, unread };
  }

  /** Moves the slots of each renamed file to its new name. Returns what is then stored for all files. */
  private async followRenames(transaction: Store, files: Map<string, string>): Promise<Map<string, Filed>> {
    const known = await this.filed(transaction);
    const missingFiles = [...known.values()].filter(({ name }) => !files.has(name));
    if (missingFiles.length === 0) return known;
    const addedFiles = [...files].flatMap(([name, path]) => {
      const document = !known.has(name) && this.attempt(path, () => readDocument(name, path, readText(path)));
      return document ? { name, slots: slotsOf(document) } : [];
    });
    for (const [name, formerName] of findRenames(missingFiles, addedFiles)) {
      const file = known.get(formerName)!;
      // The file's name is part of each item's project, so the items must be read again.
      await query(transaction)`
        with renamed as (update cems_files set name = ${name} where name = ${formerName})
        update cems_rows set version = '' where key = any(${listKeys(file)})`;
      known.delete(formerName);
      known.set(name, { ...file, name });
    }
    return known;
  }

  /** The files that hold these keys, by key. One that has changed since it was last read is named, and left out. */
  async holding(transaction: Store, keys: string[]): Promise<Map<string, Document>> {
    await this.finish(transaction);
    const files = await listMirroredFiles(transaction, this.root);
    const [requestedKeys, found] = [new Set(keys), new Map<string, Document>()];
    for (const { name, digest, slots } of (await this.filed(transaction)).values()) {
      const [path, own] = [files.get(name), slots.flatMap(([, key]) => (key && requestedKeys.has(key) ? key : []))];
      if (!path || own.length === 0) continue;
      const document = this.attempt(path, () => this.parse(name, path, unchanged(path, digest), slots));
      for (const key of own) if (document) found.set(key, document);
    }
    return found;
  }

  /** Notes a write for `finish` to make once this transaction has committed. False if the file could not take it. */
  async promise(transaction: Store, before: Document, after: Document, returning: Edit[]): Promise<boolean> {
    const trial = this.attempt(after.path, () => checkWritable(after.path, after.text));
    if (trial) await this.file(transaction, after, { digest: hashOf(before.text), text: after.text, returning });
    return trial !== undefined;
  }

  /** Makes the writes that are journaled, those of a killed process too. False if a file has changed in between. */
  async finish(transaction: Store): Promise<boolean> {
    const run = query(transaction);
    await run`lock table cems_files in exclusive mode`;
    const due = await run<Filed>`select name, slots, pending from cems_files where pending is not null`;
    if (due.length === 0) return true;
    const files = await listMirroredFiles(transaction, this.root);
    const outcomes: boolean[] = [];
    for (const { name, slots, pending } of due) {
      const path = files.get(name);
      try {
        const { made, document } = path
          ? applyPendingWrite(name, path, slots, pending!)
          : { made: false, document: undefined };
        if (document) await this.file(transaction, document);
        if (!made) this.report(path ?? name, CHANGED);
        outcomes.push(made);
      } catch (error) {
        if (!(error instanceof Unusable)) throw error;
        throw new CemsError(
          `${path} ${error.message}. Mend that, and the next command writes the change that waits for it.`,
        );
      }
    }
    await run`update cems_files set pending = null where pending is not null`;
    return !outcomes.includes(false);
  }

  private parse(name: string, path: string, text: string, slots: Slot[], reservedKeys?: Set<string>): Document {
    const kept = this.parsed.get(name);
    const isSame =
      kept?.text === text &&
      kept.path === path &&
      keysOf(kept.parts.map(({ key }) => key)) === keysOf(slots.map(([, key]) => key));
    if (!isSame) this.parsed.set(name, readDocument(name, path, text, slots, reservedKeys));
    return this.parsed.get(name)!;
  }

  private async filed(transaction: Connection): Promise<Map<string, Filed>> {
    const rows = await query(transaction)<Filed>`select name, digest, slots from cems_files`;
    return new Map(rows.map((row) => [row.name, row]));
  }

  private async file(transaction: Store, document: Document, pending?: PendingWrite): Promise<void> {
    this.parsed.set(document.name, document);
    await query(transaction)`
      insert into cems_files values (${document.name}, ${hashOf(document.text)}, ${json(slotsOf(document))},
        nullif(${json(pending ?? null)}, 'null'))
      on conflict (name) do update set digest = excluded.digest, slots = excluded.slots, pending = excluded.pending`;
  }
}

const CHANGED = 'changed while cems was at work on it';
const keysOf = (keys: Slot[1][]) => keys.join();
const listKeys = ({ slots }: Filed) => slots.flatMap(([, key]) => key ?? []);

function unchanged(path: string, digest: string): string {
  const text = readText(path);
  if (hashOf(text) !== digest) throw new Unusable(CHANGED);
  return text;
}
