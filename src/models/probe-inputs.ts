// Inputs for requests that test a provider. They contain no stored memory.
import { newMemory } from '../rules/memory.ts';

export const PROBE_TEXT = 'cems';

export const PROBE_PAIR = { a: newMemory('', 'Backups run every night.'), b: newMemory('', 'Backups run nightly.') };
