import { CemsError, EXIT } from '../errors.ts';

/** One request gave nothing usable. Its message never quotes the provider, which may quote a memory or a key. */
export class CallFailure extends CemsError {
  constructor(
    message: string,
    /** Whether what was sent is the likely cause. An HTTP 500 can be either. */
    readonly blame: 'input' | 'provider' | 'unsure',
    readonly tooLarge = false,
  ) {
    super(message, EXIT.workLeft);
  }
}

/** No further request is worth making in this run. With `EXIT.workLeft`, work that needs no model goes on. */
export class Halt extends CallFailure {
  constructor(
    message: string,
    override readonly exitCode: number = EXIT.workLeft,
  ) {
    super(message, 'provider');
  }
}

export class BudgetSpent extends Halt {}
export class WrongWidth extends Halt {}

export const badReply = (check: string) =>
  new CallFailure(`The model's reply was rejected: ${check}. If this persists, try another CEMS_LLM_MODEL.`, 'input');

/** An outage must not park anything, so an unclear failure counts only if the provider has shown that it works. */
export const isOwnFault = ({ blame }: CallFailure, providerWorks: boolean): boolean =>
  blame === 'input' || (blame === 'unsure' && providerWorks);
