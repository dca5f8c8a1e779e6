import { slices } from '../collections.ts';
import { exported } from '../rules/exported.ts';
import { type Context, fromSnapshot } from '../store/db/store.ts';
import { listIds } from '../store/memories/browse.ts';
import { readMemories } from '../store/memories/memories.ts';
import { listUsers } from '../store/memories/users.ts';

/** Each user's memories, oldest first, a page at a time. Whatever a job changes meanwhile, they are those of one moment. */
export const exportMemories = ({ store, userId }: Context, withRetired = false) =>
  fromSnapshot(store, async function* (snapshot) {
    for (const user of (await listUsers(snapshot)).filter(({ id }) => id === (userId ?? id))) {
      for (const page of slices(await listIds(snapshot, user.id, withRetired), 1000)) {
        const memories = await readMemories(snapshot, page);
        yield page.map((id) => exported(memories.get(id)!, user.name));
      }
    }
  });
