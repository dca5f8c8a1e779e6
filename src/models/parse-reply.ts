import type OpenAI from 'openai';
import { badReply, CallFailure } from './failures.ts';

export const STARTS_AS_ANSWER = /^\s*(\{|```)/;

/** The JSON object in a finished reply, behind any thinking and inside any code fence. */
export function parseReply(choice: OpenAI.ChatCompletion.Choice | undefined): unknown {
  const finish: string | undefined = choice?.finish_reason;
  if (finish === 'length')
    throw badReply('it was cut off (finish_reason: length; a thinking model needs a higher CEMS_LLM_CONTEXT_TOKENS)');
  if (finish === 'error')
    throw new CallFailure('The provider failed in mid-reply. A later run does this work.', 'unsure');
  if (choice?.message?.refusal || finish === 'content_filter') throw badReply('it is a refusal');
  if (finish !== 'stop') throw badReply('it did not finish normally');
  const content = choice?.message?.content;
  if (typeof content !== 'string' || !content.trim()) throw badReply('it is empty');

  // Some servers drop the opening tag. A reply that starts as JSON can only be quoting the closing one.
  const answer = STARTS_AS_ANSWER.test(content) ? content : content.replace(/^[\s\S]*?<\/think(?:ing)?>/, '');
  if (/^\s*<think/.test(answer)) throw badReply('it ends while still thinking');
  try {
    return JSON.parse(answer.slice(answer.indexOf('{'), answer.lastIndexOf('}') + 1), (_, value) =>
      // PostgreSQL can store neither.
      typeof value === 'string' ? value.replace(/[\0\p{Cs}]/gu, '') : value,
    );
  } catch {
    throw badReply('it is not JSON');
  }
}
