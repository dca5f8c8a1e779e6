import { sum } from '../collections.ts';
import { number } from '../counted.ts';
import { CemsError } from '../errors.ts';
import { listQuestions, type Question, type QuestionFilter } from '../review/questions.ts';
import type { Resolution } from '../review/resolutions.ts';
import { resolve } from '../review/resolve.ts';
import { planAll, resolveAll } from '../review/resolve-all.ts';
import { undoRun } from '../review/undo-run.ts';
import { shortId } from '../rules/short-id.ts';
import type { Session } from './execute.ts';
import type { Keyboard } from './keyboard.ts';
import { describeBulk, renderBulkOutcome, renderBulkSample } from './render/bulk.ts';
import { paint, wrap } from './render/layout.ts';
import { lostFacts } from './render/lost-facts.ts';
import { renderPair } from './render/pair.ts';
import { safeLine } from './render/safe-text.ts';

const DECISIONS: Record<string, Resolution> = {
  a: 'keep_a',
  b: 'keep_b',
  n: 'keep_newer',
  o: 'keep_older',
  m: 'merge',
  d: 'dismiss',
};
const PROMPT =
  'keep [a], [b] or the [n]ewer  [m]erge  [d]ismiss: keep both\n[r]est of this kind at once  [s]kip  [u]ndo  [q]uit';

const say = (text: string) => process.stdout.write(`${text}\n`);

/** Asks one question after another, a key for each. */
export class ReviewDialogue {
  private readonly skipped = new Set<string>();
  private readonly decisions: { runId: string; count: number }[] = [];

  constructor(
    private readonly withContext: Session['withContext'],
    private readonly keyboard: Keyboard,
    private readonly filter: QuestionFilter,
    private readonly signal: AbortSignal,
  ) {}

  get decided(): number {
    return sum(this.decisions.map(({ count }) => count));
  }

  /** Gives whether nothing is left. */
  async run(): Promise<boolean> {
    // Listed afresh each time, since one decision can settle other questions.
    for (;;) {
      const limit = this.skipped.size + 1;
      const { total, questions } = await this.withContext((context) =>
        listQuestions(context, { ...this.filter, limit }),
      );
      const at = questions.findIndex(({ id }) => !this.skipped.has(id));
      const question = questions[at];
      if (!question && !(await this.wantsLastUndone())) return total === 0;
      const key = question
        ? await this.show(question, `${number(this.decided + at + 1)} of ${number(this.decided + total)}`)
        : 'u';
      if (key === 'q') return false;
      const outcome = await this.act(key, question!).catch((error) => {
        // A decision that is refused leaves its question open for another.
        if (error instanceof CemsError && !this.signal.aborted) return error.message;
        throw error;
      });
      say(`${wrap(safeLine(outcome))}\n`);
    }
  }

  private async ask(prompt: string, keys: string, atEnd: string): Promise<string> {
    say(paint.cyan(wrap(prompt)));
    return (await this.keyboard.oneOf(keys)) ?? atEnd;
  }

  private show(question: Question, position: string): Promise<string> {
    const kind = question.kind === 'conflict' ? 'conflict' : `pair ${question.score?.toFixed(3)}`;
    say(renderPair(`${position}  ${shortId(question.id)} ${kind}`, question));
    return this.ask(PROMPT, 'abnmdrsuq', 'q');
  }

  private async wantsLastUndone(): Promise<boolean> {
    return this.decisions.length > 0 && (await this.ask('That was the last.  [u]ndo  [q]uit', 'uq', 'q')) === 'u';
  }

  private async act(key: string, question: Question): Promise<string> {
    if (key === 'u') return this.undo();
    if (key === 'r') return this.decideRest(question.kind);
    if (key === 's') return this.skipped.add(question.id) && 'Skipped.';
    const done = await this.withContext((context) =>
      resolve(context, question, DECISIONS[key]!, { signal: this.signal }),
    );
    this.decisions.push({ runId: done.run_id!, count: 1 });
    return `Done: ${done.resolution}, as run ${shortId(done.run_id!)}.${lostFacts(done)}`;
  }

  private async undo(): Promise<string> {
    const last = this.decisions.pop();
    if (!last) return 'There is nothing to undo.';
    const [obstacle] = (await this.withContext((context) => undoRun(context, last.runId))).skipped;
    return obstacle ? `Not undone: ${obstacle.reason}.` : 'Undone.';
  }

  /** What has been skipped stays skipped. */
  private async decideRest(kind: Question['kind']): Promise<string> {
    const prompt = `For every ${kind} that is left: keep the [n]ewer or [o]lder  [m]erge  [d]ismiss  [c]ancel`;
    const resolution = DECISIONS[await this.ask(prompt, 'nomdcq', 'c')];
    if (!resolution) return 'Cancelled.';
    const plan = await this.withContext((context) =>
      planAll(context, resolution, { ...this.filter, kind }, this.skipped),
    );
    if (plan.questions.length === 0) return 'None of them has a side that is known to be newer.';
    say(renderBulkSample(plan));
    if ((await this.ask(`This will ${describeBulk(plan)}. Go ahead? [y]es  [n]o`, 'ynq', 'n')) !== 'y')
      return 'Cancelled.';
    const done = await this.withContext((context) => resolveAll(context, plan, this.signal));
    this.decisions.push({ runId: done.run_id!, count: done.resolved });
    return renderBulkOutcome(plan, done);
  }
}
