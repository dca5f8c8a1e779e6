// Tells an HTTP 400 that concerns the account, and so every request, from one that concerns a single request.
import { messageOf } from '../errors.ts';

/** The provider also refused a probe: a valid request that contains no stored memory. `cause` is that refusal. */
export class ProbeRejectedError extends Error {
  constructor(cause: unknown) {
    super('The provider rejected a probe request.', { cause });
  }
}

const TOO_LARGE = /too (large|long|many tokens)|context (length|size|window)|maximum context|larger than the max/i;
const BALANCE =
  /credit|balance|billing|quota|budget|funds|payment|overdue|arrear|top.?up|recharge|subscription|(usage|spend(ing)?) limit|余额|欠费/i;
const CREDENTIAL =
  /api.?key|\bkey\b|credential|authenticat|authori[sz]|(access|bearer|auth|invalid|expired).token|密钥/i;

export const isInputTooLarge = (error: unknown): boolean => TOO_LARGE.test(messageOf(error));

/** The patterns are broad, and a refusal may quote a memory, so only the result for a probe's refusal is conclusive. */
export function classifyAccountError(error: unknown): 'balance' | 'credential' | undefined {
  const { code = '', type = '' } = error as { code?: unknown; type?: unknown };
  const description = `${code} ${type} ${messageOf(error)}`;
  if (BALANCE.test(description)) return 'balance';
  return CREDENTIAL.test(description) ? 'credential' : undefined;
}
