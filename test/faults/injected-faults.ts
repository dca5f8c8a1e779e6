import { exec } from 'node:child_process';
import { rmSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import type { Rig } from '../bench/rig.ts';
import type { WatchWrites } from './watch-writes.ts';

/** A command that is to be hurt. */
export interface Victim {
  start(): ReturnType<Rig['start']>;
  /** How long it takes, and how many writes are seen, when it is left in peace. */
  usual: { seconds: number; writes: number };
  watchWrites: WatchWrites;
}

export interface Fault {
  disk?: string;
  /** It ends the process, so a command that succeeds was left in peace. */
  isFatal?: boolean;
  /** Starts a command and hurts it. `moment`, from 0 to 1, says how far in. */
  strike(rig: Rig, victim: Victim, moment: number): Promise<{ result; struck: boolean; inWrite?: boolean }>;
}

const MOST_DELAY_MS = 8;

/**
 * Writes take a small part of a run, so half of the strikes wait for one, where writes can be seen. The others fall
 * anywhere but in the start-up, in which nothing is at stake.
 */
const inTime = (act: (rig: Rig, child) => unknown): Fault => ({
  async strike(rig, { start, usual, watchWrites }, moment) {
    const inWrite = usual.writes > 0 && moment < 0.5;
    const share = usual.writes > 0 ? (moment * 2) % 1 : moment;
    const due = Promise.withResolvers();
    // The whole part picks the write, and the rest how far into it.
    let left = share * usual.writes;
    const onWrite = () => Math.floor(left--) === 0 && due.resolve(sleep((left + 1) * MOST_DELAY_MS));
    const stop = inWrite ? await watchWrites(onWrite) : undefined;
    const { child, finished } = start();
    await Promise.race([finished, inWrite ? due.promise : sleep(usual.seconds * 1000 * (0.25 + share * 0.75))]);
    await Promise.all([act(rig, child), stop?.()]);
    const result = await finished;
    return { result, struck: result.code !== 0, inWrite };
  },
});

/** From one of the first requests on, the provider answers like this, for `count` requests. */
const ofProvider = (reply: () => unknown, count = Infinity): Fault => ({
  async strike({ provider }, { start }, moment) {
    const first = Math.floor(moment * 6);
    let seen = 0;
    provider.intercept = () => (seen++ >= first && seen <= first + count ? reply() : undefined);
    const result = await start().finished;
    provider.intercept = undefined;
    return { result, struck: seen > first };
  },
});

const fullDisk = (disk: string): Fault => ({
  disk,
  async strike(_, { start }, moment) {
    const { bavail, bsize } = statfsSync(disk);
    const ballast = join(disk, 'ballast');
    writeFileSync(ballast, Buffer.alloc(bavail * bsize - Math.floor(moment * 1_200_000)));
    const result = await start().finished;
    rmSync(ballast);
    return { result, struck: result.code !== 0 };
  },
});

const DROP_CONNECTIONS = `select pg_terminate_backend(pid) from pg_stat_activity
  where datname = current_database() and application_name = 'cems'`;

export const faultsFor = ({ restart, disk }: { restart?: string; disk?: string }): Record<string, Fault> => ({
  'kill -9': { ...inTime((_, child) => child.kill('SIGKILL')), isFatal: true },
  ...(process.env.CEMS_TEST_DATABASE_URL && {
    'dropped connections': inTime(({ store }) => store.use((client) => client.query(DROP_CONNECTIONS))),
  }),
  ...(restart && { 'database restart': inTime(() => promisify(exec)(restart)) }),
  ...(disk && { 'full disk': fullDisk(disk) }),
  'hanging provider': ofProvider(() => new Promise(() => {})),
  'rate limits': ofProvider(() => ({ status: 429, headers: { 'retry-after': '1' } }), 10),
  'exhausted credit': ofProvider(() => ({ status: 429, body: { error: { type: 'insufficient_quota' } } })),
});
