import { codeOf, UsageError } from '../errors.ts';

export const MAX_DOCUMENT_CHARACTERS = 100_000_000;
export const tooLarge = () =>
  new UsageError(
    'A JSON document, or one line, may have at most 100 MB. Convert the file to JSON Lines, which has no such limit.',
  );

export async function* decodeText(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  try {
    for await (const chunk of bytes) yield decoder.decode(chunk, { stream: true });
    yield decoder.decode();
  } catch (error) {
    if (codeOf(error) !== 'ERR_ENCODING_INVALID_ENCODED_DATA') throw error;
    throw new UsageError(
      'The file is not UTF-8 text. Save it as UTF-8 (in a spreadsheet, "CSV UTF-8"), unpacked, and try again.',
    );
  }
}

/** Lines with their endings. Node's readline also breaks at U+2028, which JSON allows inside a string. */
export async function* splitLines(text: AsyncIterable<string>): AsyncGenerator<string> {
  let pending = '';
  let carried = '';
  for await (const chunk of text) {
    // A CR at the end may be half of a CRLF.
    const whole = carried + chunk;
    carried = whole.endsWith('\r') ? '\r' : '';
    for (const part of whole.slice(0, whole.length - carried.length).match(/[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g) ?? []) {
      pending += part;
      if (pending.length > MAX_DOCUMENT_CHARACTERS) throw tooLarge();
      if (!part.endsWith('\n') && !part.endsWith('\r')) continue;
      yield pending;
      pending = '';
    }
  }
  if (pending) yield pending;
}
