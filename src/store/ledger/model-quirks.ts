import { DAY } from '../../rules/protection.ts';
import type { Store } from '../db/store.ts';

/** The form of request that each model accepts. It is found afresh each month, since providers gain features too. */
export const quirksIn = ({ db }: Store) => ({
  async load(model: string) {
    const row = await db.selectFrom('cems_model_quirks').selectAll().where('model', '=', model).executeTakeFirst();
    return row && Date.now() - row.learned_at.getTime() < 30 * DAY ? row.quirks : undefined;
  },
  async save(model: string, quirks: object) {
    const row = { model, quirks, learned_at: new Date() };
    await db
      .insertInto('cems_model_quirks')
      .values(row)
      .onConflict((same) => same.column('model').doUpdateSet(row))
      .execute();
  },
});
