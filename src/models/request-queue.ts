import { setTimeout as sleep } from 'node:timers/promises';
import type OpenAI from 'openai';
import { allFinished, halves } from '../collections.ts';
import { EXIT } from '../errors.ts';
import type { Settings } from '../settings/load-settings.ts';
import type { Provider } from '../settings/providers.ts';
import { connect } from './connect.ts';
import { diagnose } from './diagnose.ts';
import { badReply, CallFailure, Halt } from './failures.ts';
import { Slots } from './slots.ts';

const LONGEST_GATHERING_MS = 1000;
const GATHERING_STEP_MS = 2;
const FAILURES_BEFORE_HALT = 10;
const FIRST_BACKOFF_MS = 250;

/** Node warns of a negative wait, and cron would mail that. */
const msUntil = (time: number) => Math.max(0, time - Date.now());

/** Gives an answer for each item, or nothing for one that the reply left out. */
type Send<Item, Answer> = (client: OpenAI, batch: Item[]) => Promise<(Answer | undefined)[]>;

/** The one retry layer: sends batches to a provider concurrently, backs off, and splits those that fail. */
export class RequestQueue {
  /** Whether the provider has answered anything in this run. */
  hasAnswered = false;
  private readonly slots: Slots;
  private client: Promise<OpenAI> | undefined;
  private halt: Halt | undefined;
  private failuresInARow = 0;
  private pausedUntil = 0;
  private slowedAt = 0;
  private lastDuration = 0;

  constructor(
    private readonly provider: Provider,
    private readonly settings: Settings,
    private readonly signal?: AbortSignal,
    /** Another model at the same provider, whose slots this one shares. */
    neighbour?: RequestQueue,
  ) {
    this.slots = neighbour?.slots ?? new Slots(settings.CEMS_LLM_CONCURRENCY);
  }

  /** Sends nothing. */
  connect(): Promise<OpenAI> {
    this.client ??= connect(this.provider, this.settings);
    return this.client;
  }

  get idleSlots(): number {
    return this.slots.idle;
  }

  /**
   * Settles once a slot is idle, and the requests that end about now have brought their next questions, so that those can be
   * spread evenly. `ownRequests` are those in flight that bring none.
   */
  async whenReadyForMore(ownRequests: () => number, isMoreComing: () => boolean): Promise<void> {
    while (this.idleSlots === 0) await this.slots.nextEnd();
    const deadline = Date.now() + Math.min(this.lastDuration / 8, LONGEST_GATHERING_MS);
    // Twice in a row, since an answer is on neither count for a moment before it leads to a question.
    for (let quiet = 0; quiet < 2 && Date.now() < deadline; await sleep(GATHERING_STEP_MS))
      quiet = this.slots.pending > ownRequests() || isMoreComing() ? 0 : quiet + 1;
  }

  /** Smaller parts of a failed batch go first, so that a provider that fails on everything is found out early. */
  async settle<Item, Answer>(batch: Item[], send: Send<Item, Answer>, depth = 0): Promise<(Answer | CallFailure)[]> {
    const reply = await this.withRetries((client) => send(client, batch), depth);
    if (reply instanceof Halt && reply.exitCode !== EXIT.workLeft) throw reply;
    if (!(reply instanceof CallFailure) && reply.some((answer) => answer !== undefined)) {
      this.hasAnswered = true;
      this.failuresInARow = 0;
      const leftOut = batch.filter((_, index) => reply[index] === undefined);
      const late = leftOut.length > 0 ? await this.settle(leftOut, send, depth + 1) : [];
      return batch.map((_, index) => reply[index] ?? late.shift()!);
    }
    const failure =
      reply instanceof CallFailure ? reply : badReply('it gives no valid answer for the ids that were sent');
    if (batch.length > 1 && failure.blame !== 'provider') {
      return (await allFinished(halves(batch).map((half) => this.settle(half, send, depth + 1)))).flat();
    }
    if (!failure.tooLarge && ++this.failuresInARow >= FAILURES_BEFORE_HALT) this.halt ??= new Halt(failure.message);
    return batch.map(() => failure);
  }

  private async withRetries<T>(request: (client: OpenAI) => Promise<T>, priority: number): Promise<T | CallFailure> {
    for (let attempt = 1; ; attempt++) {
      const result = await this.slots.add(() => this.attempt(request), { priority: priority + attempt });
      if (!('failure' in result)) return result.value;
      if (attempt >= result.attempts) return result.failure;
      await this.wait(FIRST_BACKOFF_MS * 2 ** (attempt - 1) * (1 + Math.random()));
    }
  }

  private async attempt<T>(request: (client: OpenAI) => Promise<T>) {
    const client = await this.connect();
    if (this.pausedUntil > Date.now() && !this.halt) await this.wait(msUntil(this.pausedUntil));
    this.signal?.throwIfAborted();
    if (this.halt) return { failure: this.halt, attempts: 1 };
    const startedAt = Date.now();
    try {
      const value = await request(client);
      this.lastDuration = Date.now() - startedAt;
      this.slots.speedUp();
      return { value };
    } catch (error) {
      this.signal?.throwIfAborted();
      const diagnosis = diagnose(error, this.provider);
      if (diagnosis.failure instanceof Halt) this.halt ??= diagnosis.failure;
      this.pausedUntil = Math.max(this.pausedUntil, Date.now() + (diagnosis.retryAfterMs ?? 0));
      // Requests that were already out when the pace dropped say nothing about the new pace.
      if (diagnosis.overloaded && startedAt > this.slowedAt) {
        this.slowedAt = Date.now();
        this.slots.slowDown();
      }
      return diagnosis;
    }
  }

  private wait(ms: number): Promise<void> {
    return sleep(ms, undefined, { signal: this.signal }).catch(() => this.signal?.throwIfAborted());
  }
}
