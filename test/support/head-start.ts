import { afterAll, beforeAll } from 'vitest';
import { HEAD_START_MS } from '../../src/models/quirks.ts';

/** For tests that count refused requests. On a busy machine, a refusal can take longer than loopback's head start. */
export function lengthenHeadStart() {
  const usual = HEAD_START_MS.local;
  beforeAll(() => void Object.assign(HEAD_START_MS, { local: 1000 }));
  afterAll(() => void Object.assign(HEAD_START_MS, { local: usual }));
}
