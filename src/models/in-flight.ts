/** A request counts as nearly done after this share of the time that the last of its task took. */
const NEARLY = 2 / 3;

/** The requests to a chat model that are out, by task. */
export class InFlight {
  private readonly requests = new Set<{ task: string; startedAt: number }>();
  private readonly lastDurations = new Map<string, number>();

  async track<Reply>(task: string, send: () => Promise<Reply>): Promise<Reply> {
    const request = { task, startedAt: Date.now() };
    this.requests.add(request);
    const reply = await send().finally(() => this.requests.delete(request));
    this.lastDurations.set(task, Date.now() - request.startedAt);
    return reply;
  }

  countOf(name: string): number {
    return [...this.requests].filter(({ task }) => task === name).length;
  }

  countNearlyDone(): number {
    const expected = (task: string) => this.lastDurations.get(task) ?? Infinity;
    return [...this.requests].filter(({ task, startedAt }) => Date.now() - startedAt > expected(task) * NEARLY).length;
  }
}
