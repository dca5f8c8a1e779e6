// A row that could not be dated has a provisional version. It differs from the source's, so the next pull reads it again.
import { query, type Store } from '../db/store.ts';

const SEPARATOR = ' undated: ';

export const createProvisionalVersion = (version: string, reason: string): string => version + SEPARATOR + reason;

/** Returns how many rows have a provisional version, for each reason. */
export const countUndatedRows = (store: Store) => query(store)<{ reason: string; count: number }>`
  select substr(version, strpos(version, ${SEPARATOR}) + ${SEPARATOR.length}::int) as reason, count(*)::int
  from cems_rows where strpos(version, ${SEPARATOR}) > 0 group by 1 order by 1`;
