import { expect, test } from 'vitest';
import { serverUrl } from '../support/database.ts';
import { note, range } from '../support/notes.ts';
import { describeStores } from '../support/world.ts';

describeStores(
  'the space of deleted rows',
  (world) => {
    test.skipIf(serverUrl)('is given back by the next run on the embedded store', async () => {
      const size = async () => (await world.query(`select pg_table_size('memory_chunks')::int as bytes`))[0].bytes;
      await world.addAll(range(1000).map(note));
      await world.query('delete from memory_documents');
      const before = await size();

      await world.consolidate();

      expect(await size()).toBeLessThan(before / 4);
    });
  },
  ['own'],
);
