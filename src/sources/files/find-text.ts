import { readFileSync } from 'node:fs';
import { codeOf } from '../../errors.ts';
import { listFiles } from './disk.ts';

const countLineBreaks = (text: string) => text.split('\n').length - 1;

/** Returns `FILE:LINE` for each line of the files under `root` on which `text` starts, and each file that is unreadable. */
export function findTextInFiles(root: string, text: string): string[] {
  return [...listFiles(root).values()].flatMap((path) => {
    try {
      const partsBeforeMatches = readFileSync(path, 'utf8').split(text).slice(0, -1);
      const locations = new Set<string>();
      let lineNumber = 1;
      for (const part of partsBeforeMatches) {
        lineNumber += countLineBreaks(part);
        locations.add(`${path}:${lineNumber}`);
        lineNumber += countLineBreaks(text);
      }
      return [...locations];
    } catch (error) {
      return `${path} (not searched: ${codeOf(error)})`;
    }
  });
}
