// Advice is safe to paste: it is scoped to one user, selects only what it counts, and can be undone.
import { shortId } from '../rules/short-id.ts';

const MAX_IDS = 2;

/** A command that fixes `count` findings of `user`. */
export interface Advice {
  user: string;
  count: number;
  /** The arguments of `cems`, unquoted. */
  arguments: string[];
}

type OwnedId = { id: string; userId: string };

/** Builds advice for the user with the most findings. There is none if that user's name is unknown. */
export class Advisor {
  constructor(private readonly userNames: ReadonlyMap<string, string>) {}

  /** `userIds` has the owner of each finding that `command` fixes. */
  adviseCommand(command: string[], userIds: string[]): Advice | undefined {
    const [userId, ...others] = selectLargestGroup(userIds, (each) => each);
    return userId === undefined ? undefined : this.scopeToUser(userId, others.length + 1, command);
  }

  adviseForgettingIds(memories: OwnedId[]): Advice | undefined {
    const selected = selectLargestGroup(memories, ({ userId }) => userId);
    const ids = selected
      .map(({ id }) => id)
      .sort()
      .slice(0, MAX_IDS);
    return selected[0] && this.scopeToUser(selected[0].userId, ids.length, ['forget', ...ids.map(shortId)]);
  }

  /** `fragment` must occur in the memories `ids`, and in no other of their user. */
  adviseForgettingGroup({ userId, ids }: { userId: string; ids: string[] }, fragment?: string): Advice | undefined {
    if (fragment === undefined) return this.adviseForgettingIds(ids.map((id) => ({ id, userId })));
    return this.scopeToUser(userId, ids.length, ['forget', '--matching', fragment]);
  }

  private scopeToUser(userId: string, count: number, command: string[]): Advice | undefined {
    const user = this.userNames.get(userId);
    return user === undefined ? undefined : { user, count, arguments: [...command, '--user', user] };
  }
}

const selectLargestGroup = <Item>(items: Item[], getKey: (item: Item) => string): Item[] =>
  [...Map.groupBy(items, getKey).values()].reduce(
    (largest, group) => (group.length > largest.length ? group : largest),
    [],
  );
