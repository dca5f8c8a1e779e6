import { sum } from '../../src/collections.ts';
import { type ProviderRequest, SLOTS } from '../support/simulated-provider.ts';
import { type Figure, seconds } from './scenario.ts';

/** A run against the provider's own work in it, which takes no figure from another machine. */
export function floorFigures(run: { seconds: number; requests: ProviderRequest[] }): Figure[] {
  const spans = run.requests.map(({ served }) => served).sort((a, b) => a.from - b.from);
  const durations = spans.map(({ from, to }) => (to - from) / 1000);
  const floor = Math.max(sum(durations) / SLOTS, ...durations);
  let [busy, until] = [0, 0];
  for (const { from, to } of spans) {
    busy += Math.max(0, to - Math.max(from, until)) / 1000;
    until = Math.max(until, to);
  }
  return [
    seconds("The provider's floor", floor, `its work spread over ${SLOTS} slots, or its longest request`),
    { name: 'Time over the floor', value: `${(run.seconds / floor).toFixed(2)}x` },
    seconds('With the provider idle', run.seconds - busy),
  ];
}
