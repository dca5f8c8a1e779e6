import { EXIT } from '../../errors.ts';
import { examine } from '../../health/doctor.ts';
import type { Finding } from '../../health/finding.ts';
import type { Result, Session } from '../execute.ts';
import { blocks, paint, table } from '../render/layout.ts';
import { safeLine } from '../render/safe-text.ts';

const COLOURS = { ok: paint.green, warning: paint.yellow, problem: paint.red };

const row = ({ check, status, detail, remedy }: Finding) => [
  check,
  COLOURS[status](status),
  [detail, remedy ?? []].flat().map(safeLine).join('\n'),
];

export default async function doctor(_: object, { settings, signal }: Session): Promise<Result> {
  const data = await examine(settings, signal);
  const given = data.settings.map(({ name, value, source }) => [name, source, safeLine(value)]);
  const text = () =>
    blocks(
      given.length > 0 && table(['Setting', 'From', 'Value'], given),
      table(['Check', 'Result', 'Detail'], data.findings.map(row)),
    );
  return { data, text, exitCode: data.healthy ? EXIT.done : EXIT.failed };
}
