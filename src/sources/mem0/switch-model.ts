import { sql } from 'kysely';
import { atMost, slices, sum } from '../../collections.ts';
import { CemsError, EXIT, UsageError } from '../../errors.ts';
import { isBusy } from '../../store/db/explain-error.ts';
import { type EmbedInputs, RefusedInput } from '../../store/db/mirror.ts';
import { json, query, type Store, transact } from '../../store/db/store.ts';
import { outdateVectors } from '../../store/ledger/source.ts';
import { retypeColumn } from '../../store/vectors/retype-vectors.ts';
import { columnOf, nameIn, type Table } from '../tables/catalog.ts';
import { asText } from '../tables/row-vectors.ts';

const [PAGE, MOST_CATCH_UPS] = [500, 20];

/** What the client that wrote row `t` embeds for it. */
const INPUT = sql`case when t.payload ?| array['createdAt', 'linkedMemoryIds'] then t.payload->>'data'
  else replace(t.payload->>'data', E'\\n', ' ') end`;

/**
 * Gives every row of a mem0 table and of its entities another model's vector, those that cems otherwise leaves alone
 * included. The old vectors serve until one transaction swaps all. What is staged stays staged, so a later run resumes.
 */
export async function switchModel(
  tables: Table[],
  mirror: Store,
  target: { model: string; width: number },
  embed: EmbedInputs,
) {
  const foreign = tables.find(({ owned }) => !owned);
  if (foreign) throw new UsageError(`Only the owner of ${foreign.title} can switch its model. Connect as that role.`);
  const label = `${target.width} ${target.model}`;
  const isStaged = ({ name }: Table) =>
    sql`s.part = ${name} and s.key = t.id::text and s.digest = md5(${INPUT}) and s.model = ${label}`;
  const listUnstaged = (store: Store, table: Table) => query(store)<{ key: string; input: string }>`
    select t.id::text as key, ${INPUT} as input from ${nameIn(table)} t
    where ${INPUT} ~ '\\S' and not exists (select from cems_staged_rows s where ${isStaged(table)})`;

  async function stage(table: Table): Promise<void> {
    await atMost(2, [...slices(await listUnstaged(mirror, table), PAGE)], async (page) => {
      const vectors = await embed(page.map(({ input }) => input)).catch((error) => {
        const row = error instanceof RefusedInput && page.find(({ input }) => input === error.input);
        throw row
          ? new CemsError(
              `Nothing was switched, because of ${row.key} in ${table.title}. ${error.message}`,
              EXIT.workLeft,
            )
          : error;
      });
      const rows = page.map((row, index) => ({ ...row, embedding: asText(vectors[index]!) }));
      await query(mirror)`
        insert into cems_staged_rows
        select ${table.name}, key, md5(r->>'input'), ${label}, (jsonb_populate_record(null::cems_staged_rows, r)).embedding
        from jsonb_array_elements(${json(rows)}) r, concat(r->>'key') key
        on conflict (key, part) do update set digest = excluded.digest, model = excluded.model, embedding = excluded.embedding`;
    });
  }

  /** Gives nothing if a row has been written since it was staged. */
  async function swap(transaction: Store): Promise<number | undefined> {
    const run = query(transaction);
    await run`set local lock_timeout = '5s'`;
    await run`lock table cems_source in exclusive mode`;
    await run`lock table ${sql.join(tables.map(nameIn))} in access exclusive mode`;
    for (const table of tables) if ((await listUnstaged(transaction, table)).length > 0) return undefined;
    const counts: number[] = [];
    for (const table of tables) {
      const { base, size, required } = columnOf(table, 'vector')!;
      const column = { table: [table.schema, table.name], name: 'vector', type: base, width: size, required };
      await retypeColumn(transaction, column, target.width, async () => {
        const written = await run`
          update ${nameIn(table)} t set vector = s.embedding from cems_staged_rows s where ${isStaged(table)} returning 1`;
        counts.push(written.length);
      });
    }
    await outdateVectors(transaction);
    await run`
      with staged as (delete from cems_staged_rows), store as (update cems_store set vector_model = ${target.model})
      update cems_source set model = ${target.model}, shape = null`;
    return sum(counts);
  }

  for (let attempt = 0; attempt < MOST_CATCH_UPS; attempt++) {
    for (const table of tables) await stage(table);
    const swapped = await transact(mirror, swap).catch((error) => (isBusy(error) ? undefined : Promise.reject(error)));
    if (swapped !== undefined) return swapped;
  }
  const message = 'The table was too busy to switch models. Run reindex again at a quiet time; it resumes.';
  throw new CemsError(message, EXIT.workLeft);
}
