import assert from 'node:assert/strict';
import type { Report } from '../report.ts';
import type { Site } from '../site.ts';
import { GARDEN } from '../stories.ts';
import { MIRROR, tablesHolding } from '../tables.ts';
import { expectErasedByDelete } from './erasure.ts';

const EDITED = 'The terrace has been paved over.';

export async function checkEdits(site: Site, report: Report) {
  const { halves } = await site.tell('edith', GARDEN);
  await site.sweep();
  const [merged] = await site.remaining(halves);
  assert.equal(merged?.text, GARDEN.merged);

  await report.check('update changes a merged memory, and the next run leaves it so', async () => {
    await site.driver.call('update', merged.owner, merged.id, EDITED);
    await site.sweep();
    await site.expectFirst(EDITED, { ...merged, text: EDITED });
    assert.notDeepEqual(await tablesHolding(site.database, [EDITED], MIRROR), [], 'cems has not seen the update.');
  });
  await report.check('delete removes it, and all that was merged into it leaves every table', () =>
    expectErasedByDelete(site, merged, [...GARDEN.ownWords, EDITED]),
  );
}
