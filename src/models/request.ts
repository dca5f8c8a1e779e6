import type OpenAI from 'openai';

type OrError<Reply> = Partial<Reply> & { error?: { code?: unknown; message?: string } };

/** Posts a request, with a deadline that covers the reply's body too. */
export async function post<Reply>(client: OpenAI, path: string, body: object, signal?: AbortSignal) {
  const stop = new AbortController();
  const abort = () => stop.abort();
  const deadline = setTimeout(abort, client.timeout);
  signal?.addEventListener('abort', abort);
  try {
    const reply = await client.post<OrError<Reply>>(path, { body, signal: stop.signal });
    if (typeof reply !== 'object' || reply === null) throw new SyntaxError('Not JSON');
    // OpenRouter reports some failures inside an HTTP 200.
    if (reply.error) {
      const status = /^[45]\d\d$/.test(`${reply.error.code}`) ? Number(reply.error.code) : 400;
      const details = typeof reply.error === 'string' ? { message: reply.error } : reply.error;
      throw Object.assign(new Error(details.message), details, { status });
    }
    return reply;
  } catch (error) {
    throw stop.signal.aborted ? new Error('Request timed out') : error;
  } finally {
    clearTimeout(deadline);
    signal?.removeEventListener('abort', abort);
  }
}

export const statusOf = (error: unknown) => (error as { status?: number }).status;

/** Whether the provider turned a request down as such, for a parameter or for its content. */
export const isRefusal = (error: unknown): boolean => [400, 404, 422].includes(statusOf(error) ?? 0);
