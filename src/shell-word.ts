/** One word of a shell command, quoted if need be. */
export const shellWord = (word: string): string =>
  /^[\w/.=:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
