import type { Settings } from '../settings/load-settings.ts';
import type { Connection } from '../store/db/connect-server.ts';
import type { Adapter } from './adapter.ts';
import { findLayout } from './recognise.ts';
import { readCatalog } from './tables/catalog.ts';
import { tableAdapter } from './tables/table-adapter.ts';

/** The adapter of the source that the settings name. It only reads. */
export async function findAdapter(
  connection: Connection,
  settings: Settings,
  onProblem = (_: string) => {},
): Promise<Adapter> {
  if (settings.CEMS_SOURCE!.kind === 'file') return findFiles(settings, onProblem);
  return tableAdapter(connection, findLayout(await readCatalog(connection), settings), settings.CEMS_SOURCE!);
}

/** Files need no database. */
export const findFiles = async ({ CEMS_SOURCE: source }: Settings, onProblem: (problem: string) => void) =>
  (await import('./files/file-adapter.ts')).fileAdapter(source!.name!, onProblem);
