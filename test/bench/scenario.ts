export interface Figure {
  name: string;
  value: string;
  /** What to compare it with. */
  note?: string;
  /** A wrong outcome, which fails the benchmark. Being slow never does: timings depend on the machine. */
  wrong?: boolean;
}

export interface Scenario {
  title: string;
  /** Takes minutes, and so runs only when it is named. */
  long?: boolean;
  run(): Promise<Figure[]>;
}

export const CONSOLIDATE = ['maintenance', '--job', 'consolidation'];

export const count = (value: number) => value.toLocaleString('en-US');

/** A count that has one right value. */
export const exactly = (name: string, value: number, expected: number): Figure => ({
  name,
  value: count(value),
  wrong: value !== expected,
});

export const seconds = (name: string, value: number, note?: string): Figure => ({
  name,
  value: `${value.toFixed(2)} s`,
  note,
});

export const runFigure = (name: string, run: { seconds: number; megabytes: number; chatCalls: number }): Figure =>
  seconds(name, run.seconds, `${count(Math.round(run.megabytes))} MB at peak, ${count(run.chatCalls)} chat calls`);

export const timeFigure = (name: string, value: number, baseline: number): Figure =>
  seconds(name, value, `${(baseline / value).toFixed(1)}x as fast as the baseline's ${baseline} s`);
