/** More tokens than any common tokenizer makes of ordinary text, found without loading one. */
export function estimateTokens(text: string): number {
  const others = text.replace(/[a-z ]+/gi, '');
  const nonAscii = Buffer.byteLength(others) - others.length;
  return Math.ceil((text.length - others.length) / 3.6 + others.length * 0.8 + nonAscii * 0.25);
}

/** Fewer tokens than any tokenizer makes of a text. */
export const fewestTokens = (text: string): number => text.replace(/(.)\1+/gs, '$1').length / 7;
