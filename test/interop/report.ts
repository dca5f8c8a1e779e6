/** Prints one line for each check. */
export class Report {
  #counts = { passed: 0, failed: 0, 'not checked': 0 };

  /** A check may return a figure to show. With an `obstacle` it is not run, and is never counted as passed. */
  async check(title: string, run: () => Promise<unknown>, obstacle?: string) {
    if (obstacle) return this.#note('not checked', `${title}: ${obstacle}`);
    try {
      const figure = await run();
      this.#note('passed', figure ? `${title} (${figure})` : title);
    } catch (error) {
      this.fail(title, error);
    }
  }

  fail(title: string, error) {
    this.#note('failed', title);
    console.log(`${error.message || error}`.replace(/^/gm, ' '.repeat(17)));
  }

  #note(outcome: string, line: string) {
    this.#counts[outcome]++;
    console.log(`  ${(outcome === 'passed' ? outcome : outcome.toUpperCase()).padEnd(11)}  ${line}`);
  }

  /** Gives the exit code. */
  finish() {
    const counts = Object.entries(this.#counts).map(([outcome, count]) => `${count} ${outcome}`);
    console.log(`\n${counts.join(', ')}, in ${Math.round(process.uptime())} s`);
    return this.#counts.failed > 0 ? 1 : 0;
  }
}
