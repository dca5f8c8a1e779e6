import type { Advice } from '../../audit/advice.ts';
import type { Settings } from '../../settings/load-settings.ts';
import { shellWord } from '../../shell-word.ts';
import { commandLine } from './command-line.ts';
import { safeLine } from './safe-text.ts';

/** Renders a command to paste, for the same store as the audit. */
export function renderAdvice(advice: Advice, settings: Settings, configFile?: string): string {
  const words = [...advice.arguments, ...(configFile === undefined ? [] : ['--config', configFile])];
  // An escaped argument would name another user or text.
  if (words.some((word) => safeLine(word) !== word))
    return '  The command has unprintable characters; --json gives it.';
  return `  ${commandLine(words.map(shellWord).join(' '), settings)}`;
}
