import * as z from 'zod';
import { UsageError } from '../errors.ts';
import { JOB_NAMES } from '../jobs/catalog.ts';
import { QUESTION_KINDS, RESOLUTIONS } from '../review/resolutions.ts';

const id = (what: string) => z.string().min(1).max(36).describe(`The id of ${what}, or the start of it`);
const flag = (meaning: string) => z.boolean().nullish().describe(meaning);
const amount = (meaning: string) => z.int().min(0).nullish().describe(meaning);

// Strict, so that a misspelt dry_run cannot start a real run.
const request = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? `${issue.keys.slice(0, 5).join(', ').slice(0, 100)} cannot be given here; the options are ${Object.keys(shape).join(', ')}`
        : 'it must be a JSON object',
  });

export const REQUESTS = {
  maintenance: request({
    job_type: z.enum([...JOB_NAMES, 'all']).default('consolidation'),
    dry_run: flag('Give the plan and change no memory'),
    full_sweep: flag('Look at every memory, with no cap'),
    limit: amount("Take at most this many of each user's memories"),
    offset: amount("Skip this many of each user's oldest memories"),
    max_calls: amount('Make at most this many chat requests'),
    max_tokens: amount('Spend at most this many tokens'),
    user: z.string().trim().min(1).max(2000).nullish().describe("Only this user; for the operator's key"),
  }),
  conflicts: request({
    status: z.enum(['open', 'resolved', 'dismissed']).default('open'),
    kind: z.enum(QUESTION_KINDS).optional().describe('Only conflicts, or only waiting pairs'),
    project: z.string().min(1).max(2000).optional().describe('Only this project, file or heading'),
    limit: z.coerce.number().int().min(1).max(1000).default(50),
  }),
  resolve: request({ conflict_id: id('a conflict or a waiting pair'), resolution: z.enum(RESOLUTIONS) }),
  restore: request({ memory_id: id('a retired memory') }),
  undo: request({ run_id: id('a run or of one change'), retry: flag('Let later runs decide afresh') }),
  run: request({ run_id: id('a run') }),
};

export type Requests = { [Name in keyof typeof REQUESTS]: z.output<(typeof REQUESTS)[Name]> };

export function checked<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  const problems = error.issues.map(({ path, message }) => [...path, message].join(': '));
  throw new UsageError(`The request is not valid. ${problems.join('; ')}.`);
}
