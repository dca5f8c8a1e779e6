import assert from 'node:assert/strict';
import { NEXT_MODEL } from '../models.ts';
import type { Report } from '../report.ts';
import type { Memory, Site } from '../site.ts';
import { BILLING, unrelated } from '../stories.ts';

export async function checkSwitchingModel(site: Site, report: Report, merged: Memory) {
  await report.check(
    'after reindex --switch-model to another width, a client set up for it adds and searches',
    async () => {
      site.model = NEXT_MODEL;
      await site.cems('maintenance', '--job', 'reindex', '--switch-model');
      await site.restartClient();
      const added = await site.add(merged.owner, unrelated());
      await site.expectFirst(added.text, added);
      await site.expectFirst(merged.text, merged);
      await site.expectClientsVector(merged);
    },
  );
  await report.check(
    'entities are still found after the switch',
    async () => {
      for (const { entity } of BILLING.halves)
        assert.deepEqual(await site.driver.call('found_by', merged.owner, 'entity', entity), [merged.id]);
    },
    site.withoutSpacy,
  );
}
