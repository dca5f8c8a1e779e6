import { holdsSecret, masked } from '../rules/secrets.ts';

const HOLDS_MEMORY_TEXT = /content$|^(text|explanation|project|why)$/;

/** Whoever calls a tool is a chat model, and those are not shown a memory that seems to hold a secret. */
export async function withholdSecrets(value: unknown, key = ''): Promise<unknown> {
  if (typeof value === 'string')
    return HOLDS_MEMORY_TEXT.test(key) && (await holdsSecret(value)) ? masked(value) : value;
  if (Array.isArray(value)) return Promise.all(value.map((each) => withholdSecrets(each, key)));
  if (value?.constructor !== Object) return value;
  const entries = Object.entries(value!).map(async ([name, each]) => [name, await withholdSecrets(each, name)]);
  return Object.fromEntries(await Promise.all(entries));
}
