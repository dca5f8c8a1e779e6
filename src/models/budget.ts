import { BudgetSpent } from './failures.ts';

export type Usage = ReturnType<typeof noUsage>;

export const noUsage = () => ({
  chat_calls: 0,
  prompt_tokens: 0,
  completion_tokens: 0,
  embedding_calls: 0,
  embedded_inputs: 0,
  embedding_tokens: 0,
  /** In the provider's currency, where it reports one. */
  cost: null as number | null,
});

export const tokensIn = (usage: Usage) => usage.prompt_tokens + usage.completion_tokens + usage.embedding_tokens;

export function addUsage(total: Usage, more: Partial<Usage>): Usage {
  for (const [name, amount] of Object.entries(more) as [keyof Usage, unknown][]) {
    if (typeof amount === 'number' && amount >= 0) total[name] = (total[name] ?? 0) + amount;
  }
  return total;
}

/** What a run may spend. Tokens are set aside before a request goes out, so concurrent ones cannot overshoot. */
export class Budget {
  private usage = noUsage();
  private inFlight = new Set<Promise<unknown>>();

  private callsLeft: number;
  private tokensLeft: number;

  constructor(
    private readonly calls = Infinity,
    private readonly tokens = Infinity,
  ) {
    [this.callsLeft, this.tokensLeft] = [calls, tokens];
  }

  /** Lets `work` spend at most half of the whole budget. */
  async withHalf<T>(work: () => Promise<T>): Promise<T> {
    const beyondHalf = (left: number, whole: number) =>
      whole < Infinity ? Math.max(0, left - Math.floor(whole / 2)) : 0;
    const [calls, tokens] = [beyondHalf(this.callsLeft, this.calls), beyondHalf(this.tokensLeft, this.tokens)];
    this.callsLeft -= calls;
    this.tokensLeft -= tokens;
    return work().finally(() => {
      this.callsLeft = Math.max(0, this.callsLeft) + calls;
      this.tokensLeft += tokens;
    });
  }

  /** Runs a request with between `least` and `most` tokens. It reports what it used, whether or not it succeeds. */
  async spend<T>(
    kind: 'chat' | 'embedding',
    least: number,
    most: number,
    request: (tokens: number, used: Partial<Usage>) => Promise<T>,
  ) {
    while (this.tokensLeft < least && this.inFlight.size > 0) await Promise.race(this.inFlight);
    if (this.tokensLeft < least)
      throw new BudgetSpent('The token budget is spent. Run again, or raise --max-tokens or CEMS_MAX_TOKENS.');
    if (kind === 'chat' && this.callsLeft-- <= 0)
      throw new BudgetSpent('The budget of chat calls is spent. Run again, or raise --max-calls.');

    const granted = Math.min(most, this.tokensLeft);
    const used: Partial<Usage> = { [`${kind}_calls`]: 1 };
    this.tokensLeft -= granted;
    const result = request(granted, used).finally(() => {
      this.tokensLeft += granted - tokensIn(addUsage(noUsage(), used));
      addUsage(this.usage, used);
      this.inFlight.delete(settled);
    });
    const settled: Promise<unknown> = result.catch(() => {});
    this.inFlight.add(settled);
    return result;
  }

  /** What has been used since the last call of this. */
  takeUsage(): Usage {
    const { usage } = this;
    this.usage = noUsage();
    return usage;
  }
}
