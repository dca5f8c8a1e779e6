// A text that holds a secret goes to no provider, unless the application's own vector must be rebuilt.
import { expect, test } from 'vitest';
import { APPLICATIONS, mem0 } from '../sources/applications.ts';
import { FILES, markdownFile } from '../sources/file-site.ts';
import { describeSites, SWEEP } from '../sources/site.ts';
import { COPY, OTHER } from '../sources/texts.ts';
import { jsonOf } from '../support/cli.ts';
import { WIDTH } from '../support/vectors.ts';
import { describeBothShapes, describeStores } from '../support/world.ts';

const PASSWORD = ['Ex', 'mpl', ''].join('00');
const SECRET = `The staging password is ${PASSWORD}`;
const REINDEX = ['maintenance', '--job', 'reindex'];

const getSentText = ({ provider }) => JSON.stringify(provider.requests.map(({ body }) => body));

describeSites('a secret in a source', [...APPLICATIONS, ...FILES], (site) => {
  test('reaches no provider, its copies merge, and the runs converge', async () => {
    await site.addAll([SECRET, SECRET, COPY, COPY, OTHER]);

    const planned = await site.json([...SWEEP, '--dry-run']);
    const found = await site.json(['search', 'staging password']);
    const { results } = await site.sweep();
    await site.json([...REINDEX, '--full-sweep']);

    expect([planned.results.duplicates_merged, results.duplicates_merged]).toEqual([2, 2]);
    expect(found.memories[0].content).toBe(SECRET);
    expect(await site.texts()).toEqual([SECRET, COPY, OTHER].sort());
    expect(getSentText(site)).toContain(OTHER);
    expect(getSentText(site)).not.toContain(PASSWORD);
    await site.expectSound();

    site.provider.requests = [];
    await site.json(REINDEX);
    await site.json(['maintenance', '--job', 'consolidation']);
    expect(site.provider.requests).toEqual([]);
  });
});

describeSites('a secret in a file', [markdownFile], (site) => {
  test('is withheld when its parent names it, and in every chunk of a long item', async () => {
    site.write(
      `- Staging password:\n  - ${PASSWORD}\n- ${SECRET}. ${'Filler words follow. '.repeat(400)}\n- ${OTHER}\n`,
    );

    await site.sweep();

    expect(getSentText(site)).toContain(OTHER);
    expect(getSentText(site)).not.toMatch(new RegExp(`${PASSWORD}|Filler`));
  });
});

describeSites('a secret in a row without a vector', [mem0(true)], (site) => {
  test("is sent only by reindex, which rebuilds the application's vector", async () => {
    const [{ id }] = await site.addAll([SECRET, OTHER]);
    await site.query('update mem0 set vector = null where id = $1', id);

    await site.sweep();
    await site.json([...REINDEX, '--dry-run']);
    expect(getSentText(site)).not.toContain(PASSWORD);

    await site.json(REINDEX);
    await site.expectSound();
  });
});

describeStores(
  'a secret in a store that cems created',
  (world) => {
    test('is added, imported, found and moved to another model without reaching a provider', async () => {
      const runJson = async (args, options?) => jsonOf(await world.cems([...args, '--json'], options));
      await runJson(['add', SECRET]);
      await runJson(['import', '-', '--format', 'lines'], { input: `The wifi PIN is ${'7'.repeat(6)}\n${OTHER}\n` });
      const env = { CEMS_EMBEDDING_MODEL: 'another-model' };

      expect((await runJson(REINDEX, { env })).results.model_switches).toBe(1);

      expect((await runJson(['search', 'staging password'], { env })).memories[0].content).toBe(SECRET);
      expect((await runJson(['search', OTHER], { env })).memories[0].content).toBe(OTHER);
      expect(getSentText(world)).not.toMatch(new RegExp(`${PASSWORD}|wifi PIN`));
    });

    test("merges with a copy that has the provider's vector", async () => {
      await world.add(SECRET);
      jsonOf(await world.cems(['add', `${SECRET}.`, '--json']));

      expect((await world.consolidate()).results.duplicates_merged).toBe(1);
    });
  },
  ['own'],
);

describeBothShapes('reindex', (world) => {
  test("sends a secret only to rebuild a server's broken vector", async () => {
    await world.addAll([SECRET, OTHER]);
    const broken = await world.add(`The wifi PIN is ${'7'.repeat(6)}`);
    await world.query(
      'update memory_chunks set embedding = $1 where document_id = $2',
      JSON.stringify(Array(WIDTH).fill(0)),
      broken.id,
    );

    const { results } = jsonOf(await world.cems([...REINDEX, '--json']));

    expect(results).toMatchObject({ memories_reindexed: 2, secrets_withheld: 1 });
    expect(getSentText(world)).not.toContain(PASSWORD);
    expect(getSentText(world).includes('wifi PIN')).toBe(world.shape !== 'own');
  });
});
