import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Connection } from '../../store/db/connect-server.ts';
import { inSchema } from '../../store/db/in-schema.ts';
import { query } from '../../store/db/store.ts';
import { type ListedMirror, parseSourceId } from '../mirrors.ts';
import type { Slot } from './align-blocks.ts';
import { slotsOf } from './document.ts';
import { findRenames } from './find-renames.ts';
import { Shelf } from './shelf.ts';

/** Returns the mirror of a missing source in the same directory as `sourceId`, if `sourceId` holds at least half of its items. */
export async function findRenamedMirror(connection: Connection, mirrors: ListedMirror[], sourceId: string) {
  const root = parseSourceId(sourceId)[1];
  const candidates = mirrors.filter(({ place }) => {
    const [kind, path] = place ? parseSourceId(place) : [];
    return kind === 'file' && dirname(path!) === dirname(root) && !existsSync(path!);
  });
  if (candidates.length === 0) return undefined;

  const missingSources = [];
  for (const { schema } of candidates) {
    const files = await query(inSchema(connection, schema))<{ slots: Slot[] }>`select slots from cems_files`;
    missingSources.push({ name: schema, slots: files.flatMap(({ slots }) => slots) });
  }
  // The pull that follows reports any file that cannot be read.
  const documents = await new Shelf(root, () => {}).readPlainly();
  const schema = findRenames(missingSources, [{ name: root, slots: documents.flatMap(slotsOf) }]).get(root);
  return candidates.find((candidate) => candidate.schema === schema);
}
