import { query, type Store } from '../../store/db/store.ts';
import { nameIn, type Table } from '../tables/catalog.ts';

/** So that reading the index again takes at most a tenth of a run. */
const LIFETIME_IN_READS = 10;

/** Which entities link to a row. mem0 has no index for that, and a scan for each change would grow with the square of the store. */
export class LinkIndex {
  private readonly entities = new Map<string, Set<string>>();
  private reading: Promise<void> | undefined;
  private expiresAt = 0;

  constructor(private readonly table: Table) {}

  /** It may name an entity that has lost the link since. */
  async find(transaction: Store, keys: string[]): Promise<string[]> {
    if (performance.now() >= this.expiresAt) {
      this.reading ??= this.read(transaction).finally(() => {
        this.reading = undefined;
      });
      await this.reading;
    }
    return keys.flatMap((key) => [...(this.entities.get(key) ?? [])]);
  }

  add(key: string, entity: string): void {
    this.entities.set(key, (this.entities.get(key) ?? new Set<string>()).add(entity));
  }

  private async read(transaction: Store): Promise<void> {
    const started = performance.now();
    const rows = await query(transaction)<{ id: string; links: unknown }>`
      select id, coalesce(payload->'linked_memory_ids', payload->'linkedMemoryIds') as links from ${nameIn(this.table)}`;
    for (const { id, links } of rows) if (Array.isArray(links)) for (const key of links) this.add(key, id);
    this.expiresAt = performance.now() + LIFETIME_IN_READS * (performance.now() - started);
  }
}
