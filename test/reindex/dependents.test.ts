import { expect, test } from 'vitest';
import { runnerOf } from '../support/jobs.ts';
import { addNotes } from '../support/notes.ts';
import { chunkIndexes, expectVectorsOf, replaceStoreAfterwards } from '../support/vector-column.ts';
import { WIDTH } from '../support/vectors.ts';
import { describeStores, SERVER_SHAPES } from '../support/world.ts';

// Roles belong to a whole server, so these use two that PostgreSQL always has.
const OPERATORS_SCHEMA = [
  'create schema "Reports"',
  `create view "Reports"."Near" with (security_barrier) as select chunk_id, content, embedding from memory_chunks_with_docs`,
  `create view near_count as select count(*)::int from "Reports"."Near" join memory_chunks_with_docs using (chunk_id)`,
  `create view half_vectors as select embedding::halfvec(${WIDTH}) from memory_chunks`,
  'create materialized view frozen as select id, embedding from memory_chunks',
  'create unique index frozen_id on frozen (id)',
  `comment on view near_count is 'For the operator''s dashboard'`,
  'grant select on memory_chunks, memory_chunks_with_docs to pg_monitor with grant option',
  'grant select (content) on "Reports"."Near" to public',
  'alter view half_vectors owner to pg_monitor',
  'create trigger touched instead of update on near_count for each row execute function server_touch()',
  `create index halved on memory_chunks using hnsw ((embedding::halfvec(${WIDTH})) halfvec_cosine_ops)`,
  'create index prefixed on memory_chunks using hnsw ((subvector(embedding, 1, 32)::vector(32)) vector_cosine_ops)',
  'alter default privileges grant select on tables to pg_signal_backend',
];

describeStores(
  'what depends on the vectors',
  (world) => {
    const reindex = runnerOf(world, 'reindex');
    const switchModel = () => {
      world.provider.width = 512;
      return reindex({
        switchModel: true,
        env: { CEMS_EMBEDDING_MODEL: 'next-embedder', CEMS_EMBEDDING_DIMENSION: '512' },
      });
    };
    const relations = () =>
      world.query(
        `select oid::regclass::text as name, relkind::text, relowner::regrole::text, reloptions::text, obj_description(oid),
           (select string_agg(a::text, ' ' order by a::text) from aclexplode(coalesce(relacl, acldefault('r', relowner))) a) as grants,
           (select string_agg(attname || attacl::text, ' ') from pg_attribute where attrelid = c.oid) as column_grants,
           (select string_agg(tgname, ' ') from pg_trigger where tgrelid = c.oid and not tgisinternal) as triggers
         from pg_class c where relnamespace in ('public'::regnamespace, '"Reports"'::regnamespace) order by 1`,
      );

    test('views, views on views, indexes, owners and grants are the same after a switch', async () => {
      replaceStoreAfterwards(world);
      await addNotes(world, 4);
      for (const statement of OPERATORS_SCHEMA) await world.query(statement);
      const [before, indexes] = [await relations(), JSON.stringify(await chunkIndexes(world))];

      expect((await switchModel()).problems).toEqual([]);

      await expectVectorsOf(world, 'next-embedder', 512);
      expect(await relations()).toEqual(before);
      expect(JSON.stringify(await chunkIndexes(world))).toBe(indexes.replace(`halfvec(${WIDTH})`, 'halfvec(512)'));
      expect(await world.query('table near_count')).toEqual([{ count: 4 }]);
      expect(await world.query('table half_vectors')).toHaveLength(4);
      expect(await world.query('select distinct vector_dims(embedding) from frozen')).toEqual([{ vector_dims: 512 }]);
    });

    test('one that cannot be set aside stops the switch with nothing lost, and it resumes without paying again', async () => {
      replaceStoreAfterwards(world);
      await addNotes(world, 20);
      await world.query(
        'create function everything() returns setof memory_chunks_with_docs language sql as $$table memory_chunks_with_docs$$',
      );
      const before = await world.snapshot();

      const report = await switchModel();

      expect(report.success).toBe(false);
      expect(report.problems.join()).toContain('memory_chunks_with_docs');
      expect(await world.snapshot()).toEqual(before);
      await world.query('drop function everything');
      expect((await switchModel()).usage.embedded_inputs).toBeLessThan(10);
      await expectVectorsOf(world, 'next-embedder', 512);
    });
  },
  // A new server has no view.
  SERVER_SHAPES.filter((shape) => shape !== 'latest'),
);
