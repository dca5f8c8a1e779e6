import { SingleBar } from 'cli-progress';
import type { Progress } from '../../engine/request.ts';
import { safeLine } from './safe-text.ts';

const PLAIN_EVERY_MS = 5000;

/** Progress on stderr: a bar on a terminal, and elsewhere a plain line now and then. */
export class ProgressDisplay {
  private bar: SingleBar | undefined;
  private lastLineAt = Date.now();
  private lastTask = '';

  constructor(private readonly options: { quiet?: boolean; verbose?: boolean }) {}

  show = ({ task, done, total }: Progress): void => {
    if (this.options.quiet) return;
    const count = total > 0 ? `${done}/${total}` : String(done);
    if (process.stderr.isTTY) {
      this.bar ??= startBar();
      this.bar.setTotal(total || done);
      this.bar.update(done, { task, count });
    } else if (Date.now() - this.lastLineAt >= PLAIN_EVERY_MS || (this.options.verbose && task !== this.lastTask)) {
      this.lastLineAt = Date.now();
      this.lastTask = task;
      process.stderr.write(`${task}: ${count}\n`);
    }
  };

  notice = (text: string): void => {
    this.stop();
    process.stderr.write(`cems: ${safeLine(text)}\n`);
  };

  stop(): void {
    this.bar?.stop();
    this.bar = undefined;
  }
}

function startBar(): SingleBar {
  const bar = new SingleBar({
    format: '{bar} {task} {count}',
    barsize: 24,
    barCompleteChar: '█',
    barIncompleteChar: '░',
    clearOnComplete: true,
    linewrap: true,
    gracefulExit: false,
  });
  bar.start(1, 0, { task: '', count: '' });
  return bar;
}
