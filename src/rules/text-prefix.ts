import { createHash } from 'node:crypto';

/** Returns the longest prefix of `text` whose SHA-256 is one of the `hashes`, which is how an appended text is recognised. */
export function findPrefixByHash(text: string, hashes: ReadonlySet<string>): string | undefined {
  const prefixHash = createHash('sha256');
  let [length, longestMatch] = [0, 0];
  for (const character of text) {
    length += character.length;
    if (hashes.has(prefixHash.update(character).copy().digest('hex'))) longestMatch = length;
  }
  return longestMatch > 0 ? text.slice(0, longestMatch) : undefined;
}
