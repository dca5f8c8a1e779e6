import type { Settings } from '../settings/load-settings.ts';
import { explainDatabaseError } from '../store/db/explain-error.ts';
import { refreshSchemaFeatures } from '../store/db/inspect.ts';
import type { Store } from '../store/db/store.ts';
import { open } from './open.ts';

/** A store for a process that lives long. The embedded one is open only while it is needed, so that jobs get in. */
export class SharedStore {
  private opened: Promise<Store> | undefined;
  private closed: Promise<unknown> = Promise.resolve();
  private readonly uses = new Set<Promise<unknown>>();
  private leaving: Promise<unknown> | undefined;
  private idleTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly settings: Settings,
    private readonly options: { lingerMs: number; waitSeconds?: number; signal?: AbortSignal },
  ) {}

  /** `pulls`: the work must see the source as it is now. */
  use<T>(work: (store: Store) => Promise<T>, pulls = true): Promise<T> {
    clearTimeout(this.idleTimer);
    const isFresh = !this.opened;
    const use = this.open().then(async (store) => {
      if (store.isWanted?.()) this.makeWay();
      try {
        if (!isFresh && pulls) await (store.mirror ? store.mirror.pull() : refreshSchemaFeatures(store));
        return await work(store);
      } catch (error) {
        throw explainDatabaseError(error, store.name);
      }
    });
    this.uses.add(use);
    return use.finally(() => {
      this.uses.delete(use);
      if (this.uses.size === 0 && !this.settings.CEMS_DATABASE_URL)
        this.idleTimer = setTimeout(() => this.close().catch(() => {}), this.options.lingerMs);
    });
  }

  /** Lets the uses in hand end. Later ones open the store afresh. */
  async close(): Promise<void> {
    clearTimeout(this.idleTimer);
    const { opened, closed, uses } = this;
    this.opened = this.leaving = undefined;
    const closing = Promise.allSettled([closed, ...uses]).then(() =>
      opened?.then(
        (store) => store.close(),
        () => {},
      ),
    );
    this.closed = closing.catch(() => {});
    await closing;
  }

  /** Not at once: while a long run keeps the other process out anyway, its client may still ask how it goes. */
  private makeWay(): void {
    this.leaving ??= Promise.allSettled(this.uses).then(() => this.close().catch(() => {}));
  }

  private open(): Promise<Store> {
    if (this.opened) return this.opened;
    const opened = this.closed.then(() => open(this.settings, this.options));
    opened.catch(() => {
      if (this.opened === opened) this.opened = undefined;
    });
    this.opened = opened;
    return opened;
  }
}
