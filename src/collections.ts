import { setImmediate } from 'node:timers/promises';

export function* slices<T>(items: readonly T[], size: number): Generator<T[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}

export function halves<T>(items: readonly T[]): [T[], T[]] {
  const middle = Math.ceil(items.length / 2);
  return [items.slice(0, middle), items.slice(middle)];
}

/** Consecutive runs of items within a total weight and count. An item above the weight goes alone. */
export function pack<T>(items: readonly T[], weigh: (item: T) => number, maxWeight: number, maxCount = Infinity) {
  const packs: T[][] = [];
  let weight = 0;
  for (const item of items) {
    const last = packs.at(-1);
    const own = weigh(item);
    if (last && last.length < maxCount && weight + own <= maxWeight) {
      last.push(item);
      weight += own;
    } else {
      packs.push([item]);
      weight = own;
    }
  }
  return packs;
}

export const sum = (numbers: readonly number[]): number => numbers.reduce((total, each) => total + each, 0);

export const unique = <T>(items: Iterable<T>): T[] => [...new Set(items)];

export const idsOf = (items: readonly { id: string }[]): string[] => items.map(({ id }) => id);

export const byId = <T extends { id: string }>(items: readonly T[]) => new Map(items.map((item) => [item.id, item]));

/** Like `Promise.all`, but a failure leaves nothing running behind it. */
export async function allFinished<T>(promises: readonly (T | Promise<T>)[]): Promise<T[]> {
  await Promise.allSettled(promises);
  return Promise.all(promises);
}

/** Handles a few items at a time. After a failure no more are started. */
export async function atMost<T>(atOnce: number, items: readonly T[], handle: (item: T) => Promise<void>) {
  const waiting = items.toReversed();
  const worker = async () => {
    try {
      while (waiting.length > 0) await handle(waiting.pop() as T);
    } finally {
      waiting.length = 0;
    }
  };
  await allFinished(Array.from({ length: atOnce }, worker));
}

let lastYield = 0;

/** Awaited in long loops, so that heartbeats, signals and requests get their turn. */
export async function yieldToEventLoop(signal?: AbortSignal): Promise<void> {
  signal?.throwIfAborted();
  if (performance.now() - lastYield < 25) return;
  await setImmediate();
  lastYield = performance.now();
}
