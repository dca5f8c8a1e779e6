import { expect, test } from 'vitest';
import { jsonLines, recordsOf } from '../support/files.ts';

const JUNE_15 = Date.parse('2025-06-15T15:06:40Z');
const MARCH_1 = Date.parse('2024-03-01T00:00:00Z');

const parseRecord = async (fields) => (await recordsOf(jsonLines([{ content: 'Likes tea.', ...fields }])))[0];

test.each([
  [{ ts: 1750000000 }, JUNE_15],
  [{ ts: '1750000000' }, JUNE_15],
  [{ ts: 1750000000.25 }, JUNE_15 + 250],
  [{ timestamp: 1750000000250 }, JUNE_15 + 250],
  [{ timestampMs: 1750000000250 }, JUNE_15 + 250],
  [{ time: 1750000000250000 }, JUNE_15 + 250],
  [{ '@timestamp': '2025-06-15T15:06:40Z' }, JUNE_15],
  [{ create_time: 1750000000.5 }, JUNE_15 + 500],
  [{ created: '2025-06-15T17:06:40+02:00' }, JUNE_15],
  [{ created_at_epoch: 1750000000000 }, JUNE_15],
  [{ date: '2024-03-01', time: '14:30' }, MARCH_1],
  [{ date: '2024-03-01', ts: 1750000000 }, JUNE_15],
  [{ created_at: null, ts: 1750000000 }, JUNE_15],
  [{ created_at: '2024-03-01', ts: 1750000000 }, MARCH_1],
  [{ content: undefined, memory: 'Likes tea.', ts: 1750000000 }, JUNE_15],
  [{ content: undefined, text: 'Likes tea.', ts: 1750000000 }, JUNE_15],
])('%j dates a record', async (fields, expectedTime) => {
  expect(await parseRecord(fields)).toMatchObject({ createdAt: expectedTime, updatedAt: expectedTime });
});

test('a modification time under another name is updated_at', async () => {
  expect(await parseRecord({ created: '2024-03-01', lastModified: 1750000000 })).toMatchObject({
    createdAt: MARCH_1,
    updatedAt: JUNE_15,
  });
});

test.each([{ time: 90 }, { time: '14:30' }, { created: true }, { date: '2199-01-01' }, { due_date: '2024-03-01' }])(
  '%j is no date of the record, and does not make it invalid',
  async (fields) => {
    const record = await parseRecord(fields);

    expect([record.content, record.createdAt]).toEqual(['Likes tea.', undefined]);
  },
);

test('a CSV column dates the rows that have no created_at', async () => {
  const records = await recordsOf('content,created_at,Timestamp\nTea.,2024-03-01,1750000000\nRice.,,1750000000\n');

  expect(records.map(({ createdAt }) => createdAt)).toEqual([MARCH_1, JUNE_15]);
});
