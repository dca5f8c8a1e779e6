import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { query, type Store } from '../../store/db/store.ts';
import { listFiles } from './disk.ts';
import { isExcludedPath } from './excluded-paths.ts';

/**
 * Returns what `listFiles` does, and each excluded file that an earlier release changed, for as long as the mirror
 * holds a saved row or a pending write for it. That change can then still be undone.
 */
export async function listMirroredFiles(transaction: Store, root: string): Promise<Map<string, string>> {
  const run = query(transaction);
  const files = listFiles(root);
  const excludedNames = (await run<{ name: string }>`select name from cems_files`)
    .map(({ name }) => name)
    .filter((name) => !files.has(name) && existsSync(join(root, name)) && isExcludedPath(root, name));
  if (excludedNames.length === 0) return files;
  const changedFiles = await run<{ name: string }>`
    select name from cems_files where name = any(${excludedNames}) and (pending is not null or exists (
      select from jsonb_array_elements(slots) slot join cems_saved on key = slot ->> 1))`;
  for (const { name } of changedFiles) files.set(name, realpathSync(join(root, name)));
  return files;
}
