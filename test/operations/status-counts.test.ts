import { expect, test } from 'vitest';
import { readCounts } from '../../src/store/memories/overview.ts';
import { describeStores } from '../support/world.ts';

describeStores('the counts of cems status', (world) => {
  test('are estimated for the whole of a very large store, and exact for one user of it', async () => {
    await world.pair('The kiln fires on Mondays.', 'Glazes are mixed in the yard.', 0.9);
    await world.consolidate({ env: { OPENAI_BASE_URL: '', OPENAI_API_KEY: '' } });
    const { store } = await world.context();
    const exact = await readCounts(store);
    expect(exact).toMatchObject({ memories: { live: 2, estimated: false }, waiting: 1 });

    await world.query('analyze memory_documents');
    await world.query(`update pg_class set reltuples = 1000000 where oid = 'memory_documents'::regclass`);
    const [large, own] = [await readCounts(store), await readCounts(store, await world.user('ada'))];
    await world.query('analyze memory_documents');

    expect(large).toEqual({ ...exact, memories: { live: 1_000_000, retired: 0, estimated: true } });
    expect(own).toEqual(exact);
  });
});
