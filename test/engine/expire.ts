import { allFinished } from '../../src/collections.ts';
import { defineJob } from '../../src/engine/job.ts';
import type { MemoryInfo } from '../../src/rules/memory.ts';

const WEEK = 7 * 86_400_000;

/** Retires the memories that are tagged `temporary` and a week old. */
export default defineJob({
  counters: ['memories_expired'],

  async plan(work) {
    const isExpired = ({ tags, createdAt }: MemoryInfo) => tags.includes('temporary') && work.now - createdAt >= WEEK;
    const due = work.page((memory) => isExpired(memory) && !work.memories.isOffLimits(memory));
    const changes = (await work.memories.read(due)).map((memory) =>
      work.apply({ kind: 'expire', reason: 'temporary, and a week old', steps: [{ action: 'retire', memory }] }),
    );
    const outcomes = await allFinished(changes);
    work.count('memories_expired', outcomes.filter((outcome) => outcome === 'applied').length);
  },
});
