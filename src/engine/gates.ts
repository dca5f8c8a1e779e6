import type { Checker } from '../models/checker.ts';
import { type AskedClaim, checkClaims } from '../models/tasks/check-claims.ts';
import { shown } from '../models/tasks/task.ts';
import { jointDate } from '../rules/change.ts';
import { dayOf } from '../rules/dates.ts';
import { currentOf } from '../rules/earlier.ts';
import type { Sides } from '../rules/fold.ts';
import type { Memory } from '../rules/memory.ts';
import { type Form, type Objection, type Ruling, ruleByFinding, ruleByFloor } from '../rules/objection.ts';
import type { Ask, NoAnswer, Reply } from './asker.ts';

export type Gates = ReturnType<typeof gatesFor>;

export type OnRefusal = (text: string, sources: Memory[], objection: Objection) => unknown;

/** The floor and the second question. Nothing but a copy replaces a memory without passing both. */
export function gatesFor(ask: Ask, checker: Checker | undefined, onRefusal: OnRefusal) {
  /** Why no text could pass, if so. Worth knowing before a model is paid to write one. */
  const obstacle = (): NoAnswer | undefined =>
    checker?.isTrusted ? undefined : { noModel: checker ? 'distrusted' : 'missing' };

  async function secondQuestion(claim: AskedClaim, onSent?: () => void) {
    const reply = obstacle() ?? (await ask(checkClaims, claim, onSent));
    // Trust may have ended while this claim was out.
    return obstacle() ?? reply;
  }

  async function rule(text: string, sources: Memory[], form: Form, meanwhile?: () => void): Promise<Reply<Ruling>> {
    const floor = ruleByFloor(text, sources, form);
    const isWorthAsking = form === 'item' ? floor.stated.length > 0 : !floor.objection;
    const repeats = (source: Memory) => currentOf(source) === text;
    if (!isWorthAsking || sources.every(repeats)) return { answer: floor };
    const date = dayOf((sources.find(repeats) ?? jointDate(sources)).saidAt);
    const reply = await secondQuestion(
      { kind: 'restates', text, date, sources: sources.map(shown), about: sources },
      meanwhile,
    );
    return 'answer' in reply ? { answer: ruleByFinding(text, sources, floor, reply.answer) } : reply;
  }

  return {
    obstacle,

    /**
     * Which of its sources a text may replace. A check that could not be made gives no answer. `meanwhile` is called if
     * there is a model to wait for.
     */
    async check(text: string, sources: Memory[], form: Form = 'item', meanwhile?: () => void): Promise<Reply<Ruling>> {
      const reply = await rule(text, sources, form, meanwhile);
      if ('answer' in reply && reply.answer.objection) await onRefusal(text, sources, reply.answer.objection);
      return reply;
    },

    /** Whether a memory makes an older one out of date. No text is written, so the floor has no part in it. */
    async replaces({ older, newer }: Sides): Promise<Reply<boolean>> {
      const reply = await secondQuestion({
        kind: 'replaces',
        ...shown(newer),
        sources: [shown(older)],
        about: [newer, older],
      });
      return 'answer' in reply ? { answer: reply.answer.sound && reply.answer.holdsFor.includes(1) } : reply;
    },
  };
}
