import { chmodSync, existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { codeOf, EXIT } from '../errors.ts';

export interface JobEnding {
  job: string;
  exitCode: number;
  seconds: number;
  results?: Record<string, number | null>;
  usage?: Record<string, number | null>;
}

const LAST_SUCCESS = 'cems_last_success_timestamp_seconds';
const GAUGES = {
  cems_last_run_timestamp_seconds: 'When the job last ended.',
  [LAST_SUCCESS]: 'When the job last ended with exit code 0.',
  cems_last_run_exit_code: "The exit code of the job's last run.",
  cems_last_run_duration_seconds: "How long the job's last run took.",
  cems_last_run_result: "The results in the report of the job's last run.",
  cems_last_run_usage: "The provider calls, tokens and cost of the job's last run.",
};

/** Replaces one job's samples in a Prometheus textfile. The other jobs' stay, and so does its last success. */
export function writeMetrics(path: string, { job, exitCode, seconds, results = {}, usage = {} }: JobEnding): void {
  // Prometheus keeps the plain name "job" for the scrape.
  const label = `cems_job="${job}"`;
  const now = Math.floor(Date.now() / 1000);
  const each = (gauge: string, values: Record<string, number | null>) =>
    Object.entries(values).flatMap(([name, value]) =>
      value === null ? [] : `${gauge}{${label},name="${name}"} ${value}`,
    );
  const succeeded = exitCode === EXIT.done;
  // The collector reads only *.prom, so it never sees half a file.
  const draft = `${path}.${process.pid}.tmp`;
  try {
    const text = existsSync(path) ? readFileSync(path, 'utf8') : '';
    const earlier = text.match(/^cems_\w+\{[\w=",]+\} [\d.e+-]+$/gm) ?? [];
    const samples = [
      ...earlier.filter((line) => !line.includes(label) || (line.startsWith(LAST_SUCCESS) && !succeeded)),
      ...(succeeded ? [`${LAST_SUCCESS}{${label}} ${now}`] : []),
      `cems_last_run_timestamp_seconds{${label}} ${now}`,
      `cems_last_run_exit_code{${label}} ${exitCode}`,
      `cems_last_run_duration_seconds{${label}} ${seconds}`,
      ...each('cems_last_run_result', results),
      ...each('cems_last_run_usage', usage),
    ];
    const families = Object.entries(GAUGES).flatMap(([gauge, help]) => {
      const own = samples.filter((line) => line.startsWith(`${gauge}{`)).sort();
      return own.length > 0 ? [`# HELP ${gauge} ${help}`, `# TYPE ${gauge} gauge`, ...own] : [];
    });
    writeFileSync(draft, `${families.join('\n')}\n`);
    chmodSync(draft, 0o644);
    renameSync(draft, path);
  } catch (error) {
    if (existsSync(draft)) rmSync(draft);
    throw new Error(`CEMS_METRICS_FILE could not be written (${codeOf(error)})`);
  }
}
