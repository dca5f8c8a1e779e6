import assert from 'node:assert/strict';
import type { Report } from '../report.ts';
import type { Memory, Site } from '../site.ts';
import { BILLING } from '../stories.ts';
import { MIRROR, tablesHolding } from '../tables.ts';
import { NEIGHBOURS, OWNER } from './merging.ts';

export async function checkErasure(site: Site, report: Report) {
  const { database, driver } = site;
  const isOneByOne = site.client.lacks?.includes('delete_all');
  async function erase(owner: string, words: string[]) {
    assert.notDeepEqual(await tablesHolding(database, words, MIRROR), [], 'There is nothing to erase.');
    if (isOneByOne) for (const { id } of await driver.call('list', owner)) await driver.call('delete', owner, id);
    else await driver.call('delete_all', owner);
    await site.cems('status');
    assert.deepEqual(await driver.call('list', owner), []);
    assert.deepEqual(await tablesHolding(database, words), []);
  }

  const how = isOneByOne ? "deleting all of an owner's memories" : 'delete_all';
  await report.check(`${how} leaves neither name nor words in any table, cems's included`, async () => {
    // A neighbour has the same words, so they can be gone only once the neighbour is too.
    await erase(OWNER, [OWNER]);
    for (const [index, owner] of NEIGHBOURS.entries()) {
      const { text, keyword, entity } = BILLING.halves[index];
      const texts = (await driver.call('list', owner)).map((memory) => memory.text);
      assert.deepEqual(texts.sort(), [text, BILLING.copy].sort());
      await erase(owner, [owner, keyword, entity]);
    }
    assert.deepEqual(await tablesHolding(database, [...BILLING.ownWords, BILLING.copy]), []);
  });
}

export async function expectErasedByDelete(site: Site, memory: Memory, words: string[]) {
  assert.notDeepEqual(await tablesHolding(site.database, words, MIRROR), [], 'There is nothing to erase.');
  await site.driver.call('delete', memory.owner, memory.id);
  await site.cems('status');
  assert.equal(await site.get(memory), null);
  assert.deepEqual(await tablesHolding(site.database, words), []);
}
