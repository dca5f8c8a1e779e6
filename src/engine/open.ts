import type { Settings } from '../settings/load-settings.ts';
import { explainDatabaseError } from '../store/db/explain-error.ts';
import { type OpenOptions, openStore } from '../store/db/open-store.ts';
import type { Context, Store } from '../store/db/store.ts';

/** The store that the settings name: the CEMS tables, or the mirror of a source, freshly pulled. */
export async function open(settings: Settings, options: OpenOptions = {}): Promise<Store> {
  // Loaded only if needed, to keep start-up short.
  if (settings.CEMS_SOURCE) return (await import('../sources/open-mirror.ts')).openMirror(settings, options);
  return openStore(settings, options, async (connection) =>
    (await import('../sources/recognise.ts')).sourceInstead(connection),
  );
}

export async function withStore<T>(settings: Settings, options: OpenOptions, use: (store: Store) => Promise<T>) {
  const store = await open(settings, options);
  try {
    return await use(store);
  } catch (error) {
    throw explainDatabaseError(error, store.name);
  } finally {
    await store.close();
  }
}

/** Does some work, and then tells of each part of a source that it had to leave as it is. */
export const workOn = <T>(
  context: Context,
  use: (context: Context) => Promise<T>,
  onProblem: (problem: string) => void,
) => use(context).finally(() => context.store.mirror?.takeProblems().forEach(onProblem));
