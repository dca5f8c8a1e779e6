import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Report } from '../report.ts';
import type { Memory, Site } from '../site.ts';
import { BILLING, unrelated } from '../stories.ts';

export const [OWNER, ...NEIGHBOURS] = ['quillon', 'bartholomew', 'cordelia'];

/** Gives the merged memory. */
export async function checkMerging(site: Site, report: Report) {
  const { halves, copies, others } = await site.tell(OWNER, BILLING);
  // Each has a copy, and the half that the other lacks.
  const apart: Memory[] = [];
  for (const [index, owner] of NEIGHBOURS.entries())
    apart.push(await site.add(owner, BILLING.copy), await site.add(owner, BILLING.halves[index].text));
  const { signals = [] } = site.client;
  const foundBy = (signal: string, half): Promise<string[]> =>
    site.driver.call('found_by', OWNER, signal, half[signal]);
  const foundBefore = {};
  for (const signal of signals)
    for (const half of BILLING.halves) foundBefore[half[signal]] = await foundBy(signal, half);

  const { results, written } = await sweepWhileWriting(site);
  const left = await site.remaining(halves);
  const merged = { ...left[0], text: BILLING.merged };
  const retired = halves.findIndex(({ id }) => id !== merged.id);

  await report.check('copies and halves are merged while the client writes', async () => {
    assert.equal(results.duplicates_merged, copies.length - 1 + (halves.length - 1));
    const texts = (await site.driver.call('list', OWNER)).map(({ text }) => text);
    assert.deepEqual(
      texts.filter((text) => [BILLING.copy, merged.text].includes(text)).sort(),
      [merged.text, BILLING.copy].sort(),
    );
  });
  await report.check('none of its other memories is lost or changed', async () => {
    assert.ok(written.length > 1, 'The client did not write during the run.');
    assert.deepEqual(await site.remaining([...others, ...written]), [...others, ...written]);
    return `${written.length} written during the run`;
  });
  await report.check('owners stay apart', async () => assert.deepEqual(await site.remaining(apart), apart));
  await report.check('get gives the merged text, and nothing for a retired id', async () => {
    assert.deepEqual(left, [merged]);
    assert.equal((await site.remaining(copies)).length, 1);
  });
  await report.check('search finds the merged memory first', () => site.expectFirst(halves[retired].text, merged));
  for (const signal of signals) {
    await report.check(
      `search finds it by each source's ${signal}, the retired one's too`,
      async () => {
        for (const [index, half] of BILLING.halves.entries()) {
          assert.deepEqual(
            foundBefore[half[signal]],
            [halves[index].id],
            `"${half[signal]}" was not one source's own.`,
          );
          assert.deepEqual(await foundBy(signal, half), [merged.id]);
          await site.expectFirst(half[signal], merged);
        }
      },
      site.withoutSpacy,
    );
  }
  await report.check('its vector is the one that the client stores for that text', () =>
    site.expectClientsVector(merged),
  );
  return merged;
}

/** The client adds to the same owner's memories from before cems starts until it has ended. */
async function sweepWhileWriting(site: Site) {
  const written: Memory[] = [];
  let isWriting = true;
  // On any machine, some writes then fall between cems's reading and its applying.
  site.provider.intercept = async ({ task }) => {
    const enough = written.length + 2;
    while (task === 'merge_memories' && isWriting && written.length < enough) await sleep(10);
  };
  async function write() {
    while (isWriting) written.push(await site.add(OWNER, unrelated()));
  }
  const [{ results }] = await Promise.all(
    [site.sweep(), write()].map((work) => work.finally(() => (isWriting = false))),
  );
  site.provider.intercept = undefined;
  return { results, written };
}
