import { sum } from '../collections.ts';
import type { MemoryInfo } from './memory.ts';
import { DAY, isAmong, isEntityPage, isProtected } from './protection.ts';

const AWAY_AFTER = 30 * DAY;
const ALWAYS_ALLOWED = 10;
export const BRAKE_DAYS = 30;

/** A time in which a user was away, from their last activity to their next. */
export interface Pause {
  beganAt: number;
  endedAt: number | null;
}

/** What ageing must know of a user, beyond their memories. */
export interface UserHistory {
  importedAt: number | null;
  pauses: Pause[];
  /** Memories retired for their age within the brake's days, and those of them that no summary stated. */
  agedOut: number;
  agedOutUnstated: number;
}

export const lastUse = (memory: MemoryInfo) => Math.max(memory.activeAt, memory.lastShownAt ?? 0);
const idleSince = (memory: MemoryInfo) => Math.max(lastUse(memory), memory.renewedAt ?? 0);

/** Neither updated nor shown for that many days. Null is a setting turned off. */
export const isIdle = (memory: MemoryInfo, days: number | null, now: number): boolean =>
  days !== null && now - idleSince(memory) >= days * DAY;

export const canAgeOut = (memory: MemoryInfo, protectedCategories: string[]): boolean =>
  !isProtected(memory) && !isEntityPage(memory) && !isAmong(protectedCategories, memory.category);

/** A user's pauses, with one begun if they have gone away, or ended if they are back. */
export function currentPauses({ importedAt, pauses }: UserHistory, live: MemoryInfo[], now: number): Pause[] {
  const known = Math.max(importedAt ?? 0, ...pauses.map(({ beganAt, endedAt }) => endedAt ?? beganAt));
  const active = live.reduce((latest, memory) => Math.max(latest, lastUse(memory)), known);
  const current = pauses.map(({ beganAt, endedAt }) => ({
    beganAt,
    endedAt: endedAt ?? (active > beganAt ? active : null),
  }));
  const hasLeft = live.length > 0 && now - active >= AWAY_AFTER && current.every(({ endedAt }) => endedAt !== null);
  return hasLeft ? [...current, { beganAt: active, endedAt: null }] : current;
}

/** Why an idle memory that no summary states has not had its chance, if so. */
export function whySpared(memory: MemoryInfo, days: number, pauses: Pause[], now: number) {
  if (!memory.useRecorded) return 'use_unknown';
  const since = idleSince(memory);
  const away = sum(pauses.map(({ beganAt, endedAt }) => Math.max(0, (endedAt ?? now) - Math.max(beganAt, since))));
  const isAwayOrJustBack = pauses.some(({ endedAt }) => now - (endedAt ?? now) < DAY);
  return isAwayOrJustBack || now - since - away < days * DAY ? 'user_away' : undefined;
}

/** So much ageing out more likely means a wrong clock, setting or import than a store full of stale memories. */
export const tripsBrake = (due: number, live: number, { agedOut, agedOutUnstated }: UserHistory): boolean =>
  due > 0 && due + agedOutUnstated > Math.max(ALWAYS_ALLOWED, (live + agedOut) / 2);
