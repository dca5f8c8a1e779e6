import { expect, test } from 'vitest';
import { WIDTH } from '../support/vectors.ts';
import { describeStores } from '../support/world.ts';

describeStores(
  'large stores',
  (world) => {
    /** Writes many memories in one statement. The text is SQL over the row's number `n`; each coordinate is SQL too. */
    async function addMany(count, text, coordinate) {
      // Naming `id` in the last subquery makes PostgreSQL draw a new vector for every row.
      await world.query(
        `with written as (
           insert into memory_documents (user_id, content, content_hash, content_bytes)
           select $1, text, encode(sha256(convert_to(text, 'utf8')), 'hex'), octet_length(text)
           from generate_series(1, ${count}) n, lateral (select ${text} as text) t
           returning id, content)
         insert into memory_chunks (document_id, seq, pos, content, embedding)
         select id, 0, 0, content, array(select ${coordinate} from generate_series(1, ${WIDTH}) where id = id)::vector
         from written`,
        await world.user('ada'),
      );
    }

    test('a thousand copies become one in a single run, with no model call', async () => {
      const spaced = `'Stack' || repeat(' ', 1 + n % 40) || 'trays' || repeat(' ', 1 + n / 40) || 'face down.'`;
      await addMany(1000, spaced, '1 + random() / 10');

      expect((await world.consolidate()).results.duplicates_merged).toBe(999);
      expect(world.asked()).toEqual([]);
    });

    test('a run stops at 5,000 memories, says what is left, and the next run reaches it', async () => {
      await addMany(5123, `'Note ' || n`, 'random() - 0.5');

      const first = await world.consolidate();

      expect(first.results.memories_checked).toBe(5000);
      expect([...first.notes, ...first.problems].join('\n')).toContain('123');
      expect((await world.consolidate()).results.memories_checked).toBe(123);
    });
  },
  ['own'],
);
