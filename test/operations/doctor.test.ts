import { expect, test } from 'vitest';
import { examine } from '../../src/health/doctor.ts';
import { runnerOf } from '../support/jobs.ts';
import { addNotes } from '../support/notes.ts';
import { WIDTH } from '../support/vectors.ts';
import { describeStores, SERVER_SHAPES } from '../support/world.ts';

describeStores(
  'doctor',
  (world) => {
    async function doctor(env = {}) {
      const { settings } = await world.context(env);
      await world.store.close();
      const report = await examine(settings);
      return { ...report, problems: report.findings.filter(({ status }) => status === 'problem') };
    }

    test('finds a sound store healthy, changes nothing, and shows no secret', async () => {
      await addNotes(world, 3);
      const before = await world.snapshot();

      const report = await doctor({ OPENAI_API_KEY: 'swordfish', CEMS_HEALTHCHECK_URL: 'http://localhost/swordfish' });

      expect(report).toMatchObject({ healthy: true, problems: [] });
      expect(JSON.stringify(report)).not.toContain('swordfish');
      expect(await world.snapshot()).toEqual(before);
    });

    test('finds broken chunks and vectors, and its remedy repairs them', async () => {
      const [lost] = await addNotes(world, 4);
      await world.add('A memory with no direction.', { vector: Array(WIDTH).fill(0) });
      world.vectors.delete('A memory with no direction.');
      await world.query('delete from memory_chunks where document_id = $1', lost.id);

      expect((await doctor()).problems).toMatchObject([
        { detail: '1 memory with missing or outdated chunks', remedy: expect.stringContaining('reindex') },
        { detail: '1 memory with a zero vector' },
      ]);
      await runnerOf(world, 'reindex')();
      expect((await doctor()).problems).toEqual([]);
    });

    test('finds an embedder that did not make the vectors', async () => {
      await addNotes(world, 3);

      expect((await doctor({ CEMS_EMBEDDING_MODEL: 'another' })).problems).toMatchObject([{ check: 'vector space' }]);
    });

    test('a refused key does not stop the other checks', async () => {
      world.provider.intercept = () => ({ status: 401 });

      const { findings, healthy } = await doctor();

      expect(healthy).toBe(false);
      expect(findings).toContainEqual(expect.objectContaining({ check: 'integrity', status: 'ok' }));
      expect(findings.find(({ check }) => check === 'chat model').detail).toMatch(/OPENAI_API_KEY/);
    });
  },
  SERVER_SHAPES,
);
