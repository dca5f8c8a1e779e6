import type { Settings } from '../../settings/load-settings.ts';
import { shellWord } from '../../shell-word.ts';
import { safeLine } from './safe-text.ts';

/** A command for the reader to type, on the same source as this one. */
export function commandLine(words: string, { given }: Settings): string {
  const option = given.find(({ source }) => source === 'option');
  return safeLine(`cems ${words}${option ? ` --source ${shellWord(option.text)}` : ''}`);
}
