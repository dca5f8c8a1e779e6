// What the clients remember.
import { seededRandom } from '../support/simulated-models.ts';

/** A fact to copy, and two halves of another. Each half has an inflected keyword and an entity that nothing else has. */
function story(copy: string, start: string, ...ends: [adjective: string, keyword: string, entity: string][]) {
  const endings = ends.map(([adjective, keyword, entity]) => `${adjective} ${keyword} from ${entity}`);
  return {
    copy,
    halves: ends.map(([, keyword, entity], index) => ({ text: `${start} ${endings[index]}.`, keyword, entity })),
    merged: `${start} ${endings.join(' and ')}.`,
    ownWords: ends.flatMap(([adjective, keyword, entity]) => [adjective, keyword, ...entity.split(' ')]),
  };
}

// The clients differ in how they embed a line break and a letter outside ASCII.
export const BILLING = story(
  'The office closes at noon on public holidays.',
  'The nightly billing export for every paying café customer\nruns on the shared staging cluster with',
  ['compressed', 'tarballs', 'Marta Okafor'],
  ['throttled', 'retries', 'Tobias Lindqvist'],
);
export const GARDEN = story(
  'Lunch orders go through the kitchen tablet.',
  'The small rooftop garden behind the old crêpe stand\nis planted each early spring with',
  ['purple', 'tulips', 'Ingrid Halvorsen'],
  ['dwarf', 'sunflowers', 'Pablo Quintero'],
);
export const STORIES = [BILLING, GARDEN];

export const TOPIC = 'Reminder';
const next = seededRandom('interop');
const word = () => Array.from({ length: 8 }, () => String.fromCharCode(97 + (next() % 26))).join('');

/** A memory that shares only its first word with any other. */
export const unrelated = () => `${TOPIC}: ${Array.from({ length: 5 }, word).join(' ')}.`;
