import { applyByHand } from '../engine/manual-run.ts';
import { modelsFor } from '../engine/models.ts';
import { impliedUser, ownerIds } from '../engine/owners.ts';
import { Refusal, UsageError } from '../errors.ts';
import { exported } from '../rules/exported.ts';
import { newMemory } from '../rules/memory.ts';
import type { Context } from '../store/db/store.ts';
import { findTwins } from '../store/memories/imports.ts';
import { listUsers } from '../store/memories/users.ts';
import { toRecord } from './record.ts';

/** Adds one memory, given as a record of an import is. */
export async function add(context: Context, fields: object, signal?: AbortSignal) {
  const { store } = context;
  const record = toRecord(fields);
  if (typeof record === 'string') throw new UsageError(`Nothing was added: ${record}.`);
  const { user = impliedUser(await listUsers(store)), content, ...rest } = record;
  const [text] = await modelsFor(context, signal).vectors.embedNow([content]);
  const memory = newMemory((await ownerIds(store, [user])).get(user)!, content, rest);
  const [twin] = await findTwins(store, [memory]);
  if (twin) throw new Refusal(`Nothing was added: ${user} already has a memory with this very text.`);

  const { run_id } = await applyByHand(context, 'add', [
    { kind: 'add', reason: 'added by a person', steps: [{ action: 'create', memory, edit: { text: text! } }] },
  ]);
  return { run_id, memory: exported(memory, user) };
}
