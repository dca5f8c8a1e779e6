import { DAY } from '../rules/protection.ts';
import sample from './sample.json' with { type: 'json' };

type Note = [age: number, category: string, text: string, { tags?: string[]; shown?: [times: number, age: number] }?];

/** The invented memories of a coding agent, as JSON Lines. The file has them by project and kind, with ages in days. */
export function sampleLines(now = Date.now()): string[] {
  const ago = (days: number) => new Date(now - days * DAY);
  return Object.entries(sample).flatMap(([source_ref, kinds]) =>
    (Object.values(kinds).flat() as Note[]).map(([age, category, content, { tags, shown } = {}]) => {
      const use = shown && { shown_count: shown[0], last_shown_at: ago(shown[1]) };
      return `${JSON.stringify({ content, category, source_ref, tags, created_at: ago(age), ...use })}\n`;
    }),
  );
}
