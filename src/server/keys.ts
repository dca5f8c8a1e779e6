import { timingSafeEqual } from 'node:crypto';
import { compare } from 'bcryptjs';
import type { SharedStore } from '../engine/shared-store.ts';
import { UsageError } from '../errors.ts';
import { hashOf } from '../rules/memory.ts';
import { isMangledKey, isUserKey } from '../settings/api-key.ts';
import { type User, usersWithKeyPrefix } from '../store/memories/users.ts';
import { Denial } from './denial.ts';
import { rateLimit } from './rate-limit.ts';

/** Without a user, the operator. */
export interface Caller {
  user?: User;
}

const PREFIX_LENGTH = 16;

/** Tells whose a key is. Users are read afresh each time, so a key that is revoked stops working at once. */
export class Keys {
  private readonly comparisons = new Map<string, Promise<boolean>>();
  private readonly countComparison = rateLimit(5, 'wrong keys for one user');

  constructor(
    private readonly operatorKey: string | undefined,
    private readonly shared: SharedStore,
  ) {
    if (isMangledKey(operatorKey ?? ''))
      throw new UsageError(
        "CEMS_API_KEY looks like a user's key that was cut short or quoted, or like a variable that was not expanded. As the operator's key it would open every user, so it is refused. Give the whole key, bare: cems_ak_ and 48 hex digits.",
      );
  }

  /** A client's settings contain a user's key as CEMS_API_KEY. Once revoked, it must not open everybody's memories. */
  get hasOperator(): boolean {
    return this.operatorKey !== undefined && !isUserKey(this.operatorKey);
  }

  async callerOf(key = ''): Promise<Caller> {
    const digest = (text: string) => Buffer.from(hashOf(text));
    const isOperators = this.hasOperator && timingSafeEqual(digest(key), digest(this.operatorKey!));
    if (isOperators) return {};
    const user = isUserKey(key) ? await this.ownerOf(key) : undefined;
    if (user?.active === false) throw new Denial(403, "This key's user is not active.");
    if (user) return { user };
    throw new Denial(401, 'The key is missing or wrong. Send it as "Authorization: Bearer <key>".');
  }

  private async ownerOf(key: string): Promise<User | undefined> {
    const prefix = key.slice(0, PREFIX_LENGTH);
    for (const { keyHash, ...user } of await this.shared.use((store) => usersWithKeyPrefix(store, prefix), false))
      if (await this.matches(key, keyHash)) return user;
    return undefined;
  }

  /** bcrypt is slow by design, so a match is remembered and new comparisons are rationed. */
  private async matches(key: string, keyHash: string): Promise<boolean> {
    const name = hashOf(key + keyHash);
    const comparison = this.comparisons.get(name) ?? this.countComparison(keyHash).then(() => compare(key, keyHash));
    this.comparisons.set(name, comparison);
    if (!(await comparison.catch(() => false))) this.comparisons.delete(name);
    return comparison;
  }
}
