import { EXIT } from '../../errors.ts';
import { readStatus } from '../../health/status.ts';
import { JOBS } from '../../jobs/catalog.ts';
import type { Result, Session } from '../execute.ts';
import { renderStatus } from '../render/status.ts';

export default async function status({ check }: { check?: boolean }, { withContext }: Session): Promise<Result> {
  const data = await withContext((context) => readStatus(context, JOBS));
  const problems = check ? data.alarms : [];
  return { data, text: () => renderStatus(data), problems, exitCode: problems.length > 0 ? EXIT.failed : EXIT.done };
}
