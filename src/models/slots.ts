import { once, setMaxListeners } from 'node:events';
import PQueue from 'p-queue';

/** The requests that a provider takes at once: half as many when it is overloaded, and one more for every four answers. */
export class Slots extends PQueue {
  private pace: number;

  constructor(private readonly most: number) {
    super({ concurrency: most });
    this.pace = most;
    // Every user's questions may wait for a slot, which Node would take for a leak.
    setMaxListeners(0, this);
  }

  get idle(): number {
    return Math.max(0, this.concurrency - this.pending - this.size);
  }

  nextEnd(): Promise<unknown> {
    return once(this, 'next');
  }

  speedUp(): void {
    this.setPace(Math.min(this.most, this.pace + 0.25));
  }

  slowDown(): void {
    this.setPace(Math.max(1, Math.floor(this.pace / 2)));
  }

  private setPace(pace: number): void {
    this.pace = pace;
    this.concurrency = Math.ceil(pace);
  }
}
