import assert from 'node:assert/strict';
import type { Report } from '../report.ts';
import type { Site } from '../site.ts';
import { BILLING, GARDEN } from '../stories.ts';
import { APPLICATION, MIRROR, tablesHolding, tablesIn } from '../tables.ts';

export async function checkReset(site: Site, report: Report) {
  const { database } = site;
  const isByHand = site.client.lacks?.includes('reset');
  const words = ['rosalind', GARDEN.copy, ...GARDEN.ownWords];

  await report.check(
    `${isByHand ? 'dropping the tables and setup' : 'reset'} empties the store, and cems's copy too`,
    async () => {
      const { halves } = await site.tell('rosalind', GARDEN);
      await site.sweep();
      assert.notDeepEqual(
        await tablesHolding(database, [GARDEN.ownWords[0]], MIRROR),
        [],
        'There is nothing to erase.',
      );
      if (isByHand) {
        // Without `cascade`, so that anything of cems's that depended on them would show.
        await database.execute(`drop table ${await tablesIn(database, APPLICATION)}`);
        await site.restartClient();
      } else await site.driver.call('reset');
      assert.deepEqual(await site.remaining(halves), []);
      await site.cems('status');
      assert.deepEqual(await tablesHolding(database, words), []);
    },
  );

  await report.check('cems goes on merging afterwards', async () => {
    const { halves, copies } = await site.tell('rosalind', BILLING);
    await site.sweep();
    const left = await site.remaining([...halves, ...copies]);
    assert.deepEqual(
      left.map(({ text }) => text),
      [BILLING.merged, BILLING.copy],
    );
    await site.expectFirst(BILLING.merged, left[0]);
  });
}
