// Every model that cems or a client calls, on loopback.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { EMBEDDING_MODEL } from '../support/settings.ts';
import { bagOfWords, normalized } from '../support/simulated-models.ts';
import { startProvider } from '../support/simulated-provider.ts';
import { STORIES } from './stories.ts';

export const FIRST_MODEL = { name: EMBEDDING_MODEL, width: 1536 };
export const NEXT_MODEL = { name: 'text-embedding-3-large', width: 768 };

/** Words alone would hide a wrong space, escape or key order in what is embedded, so every byte moves the vector a little. */
function embed(text: string, model: string) {
  const { width } = [FIRST_MODEL, NEXT_MODEL].find(({ name }) => name === model)!;
  const bytes = bagOfWords(createHash('sha256').update(text).digest('hex'), model, width);
  return normalized(bagOfWords(text, model, width).map((value, index) => value + bytes[index] / 10));
}

const storyOf = (...texts: string[]) => STORIES.find(({ halves }) => halves.every(({ text }) => texts.includes(text)));

/** For cems's tasks, and for everyone's embeddings. */
export const startModels = () =>
  startProvider({
    embed,
    judge: (a, b) => storyOf(a, b) && 'duplicate',
    merge: (memories) => storyOf(...memories.map(({ text }) => text))?.merged,
  });

/** The clients' chat model. It finds `fact` in any conversation: by a tool call for LangMem, and as JSON for mem0. */
export async function startExtractor() {
  const server = createServer(async (incoming, outgoing) => {
    const { model, tools } = (await json(incoming)) as { model: string; tools?: unknown };
    const call = { name: 'Memory', arguments: JSON.stringify({ content: extractor.fact }) };
    const answer = tools
      ? { content: null, tool_calls: [{ id: 'call', type: 'function', function: call }] }
      : { content: JSON.stringify({ memory: [{ id: '0', text: extractor.fact, attributed_to: 'user' }] }) };
    const choices = [{ index: 0, message: { role: 'assistant', ...answer }, finish_reason: 'stop' }];
    outgoing.setHeader('content-type', 'application/json');
    outgoing.end(JSON.stringify({ id: 'extraction', object: 'chat.completion', model, choices }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const extractor = {
    fact: '',
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    close: () => server.close().closeAllConnections(),
  };
  return extractor;
}
