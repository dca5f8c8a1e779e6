import { checkFile } from '../../src/transfer/check-file.ts';

/** The bytes of a text, in pieces small enough to cut through lines and characters. */
export async function* bytesOf(text) {
  const bytes = Buffer.from(text);
  for (let start = 0; start < bytes.length; start += 7) yield bytes.subarray(start, start + 7);
}

export async function recordsOf(text, options = {}) {
  const file = await checkFile(bytesOf(text), options);
  const records = [];
  for await (const { record } of file.records()) records.push(record);
  await file.close();
  return records;
}

export const jsonLines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');
