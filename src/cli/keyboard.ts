import { on } from 'node:events';
import { emitKeypressEvents, type Key } from 'node:readline';

/** Single keys from a terminal, or characters from a pipe. */
export class Keyboard {
  private readonly presses: AsyncIterator<[string | undefined, Key]>;

  constructor(private readonly signal: AbortSignal) {
    emitKeypressEvents(process.stdin);
    process.stdin.setRawMode?.(true);
    // Raw mode turns Ctrl-C into a key like any other.
    process.stdin.on('keypress', (_, { ctrl, name }: Key) => ctrl && name === 'c' && process.emit('SIGINT'));
    this.presses = on(process.stdin, 'keypress', { signal, close: ['end'] }) as typeof this.presses;
  }

  /** The next of these letters to be pressed, or nothing at the end of input. */
  async oneOf(letters: string): Promise<string | undefined> {
    for (;;) {
      const { value, done } = await this.presses.next().catch((error) => Promise.reject(this.signal.reason ?? error));
      if (done) return undefined;
      const [, { name = '', ctrl, meta }] = value;
      if (ctrl && name === 'd') return undefined;
      if (!ctrl && !meta && name.length === 1 && letters.includes(name)) return name;
    }
  }

  close(): void {
    process.stdin.setRawMode?.(false);
    process.stdin.destroy();
  }
}
