import assert from 'node:assert/strict';
import type { Report } from '../report.ts';
import type { Site } from '../site.ts';
import { GARDEN } from '../stories.ts';
import { dump, expectTables } from '../tables.ts';
import { expectErasedByDelete } from './erasure.ts';

/** The client is idle during this merge, so that whole tables can be compared. */
export async function checkUndo(site: Site, report: Report) {
  const { database } = site;
  const { halves, copies } = await site.tell('uma', GARDEN);
  const before = await dump(database);
  const { run_id } = await site.sweep();
  const swept = await dump(database);
  const [merged] = await site.remaining(halves);
  assert.equal(merged?.text, GARDEN.merged);
  const undo = await site.cems('undo', run_id);

  await report.check('undo gives the tables back byte for byte', async () => {
    await expectTables(database, before);
    assert.deepEqual(await site.remaining([...halves, ...copies]), [...halves, ...copies]);
  });
  await report.check('undoing the undo gives the merged tables back byte for byte', async () => {
    await site.cems('undo', undo.run_id);
    await expectTables(database, swept);
  });
  await report.check('delete then still erases all that was merged', () =>
    expectErasedByDelete(site, merged, GARDEN.ownWords),
  );
}
