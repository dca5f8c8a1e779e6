import { audit } from '../../audit/audit.ts';
import { EXIT } from '../../errors.ts';
import type { GlobalOptions, Result, Session } from '../execute.ts';
import { renderAudit } from '../render/audit.ts';

export default async function auditStore(
  { config }: GlobalOptions,
  { settings, signal, progress }: Session,
): Promise<Result> {
  const data = await audit(settings, { signal, onProgress: progress.show });
  return {
    data,
    problems: data.problems,
    exitCode: data.problems.length > 0 ? EXIT.workLeft : EXIT.done,
    text: () => renderAudit(data, settings, config),
  };
}
