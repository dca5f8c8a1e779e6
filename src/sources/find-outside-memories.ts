import { slices } from '../collections.ts';
import type { TextSearch } from '../store/db/mirror.ts';
import { ownedBy, query, type Store } from '../store/db/store.ts';
import { inProject } from '../store/memories/projects.ts';
import type { Adapter } from './adapter.ts';

const PAGE_SIZE = 1000;

/** Returns the location of each row that cems skips, such as a raw chat turn, and that contains `text`. */
export async function findInSkippedRows(store: Store, adapter: Adapter, text: string): Promise<string[]> {
  const skipped = await query(store)<{
    key: string;
  }>`select key from cems_rows where left_alone is not null order by key`;
  const locations: string[] = [];
  for (const page of slices(skipped, PAGE_SIZE)) {
    for (const row of await adapter.survey.read(page.map(({ key }) => key))) {
      const rowText = typeof row.entry === 'string' ? row.text : row.entry.text;
      if (rowText?.includes(text)) locations.push(`row ${row.key}`);
    }
  }
  return locations;
}

/** Returns the location of each memory's row that contains `matching` only in its metadata. */
export async function findInRowMetadata(store: Store, adapter: Adapter, search: TextSearch): Promise<string[]> {
  const rows = await query(store)<{ key: string }>`
    select key from cems_rows join memory_documents d on d.id = memory_id
    where ${ownedBy('user_id', search.userId)} and ${inProject('d', search.project)} order by key`;
  const locations: string[] = [];
  for (const page of slices(rows, PAGE_SIZE)) {
    const keys = await adapter.findInMetadata?.(
      page.map(({ key }) => key),
      search.matching,
    );
    locations.push(...(keys ?? []).map((key) => `the metadata of row ${key}`));
  }
  return locations;
}
