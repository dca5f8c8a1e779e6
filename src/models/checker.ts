import type OpenAI from 'openai';
import { allFinished, halves } from '../collections.ts';
import type { Finding } from '../rules/claim.ts';
import { type TrustRecord, withDecoys } from '../rules/decoys.ts';
import type { ChatModel } from './chat-model.ts';
import { badReply, CallFailure } from './failures.ts';
import { type AskedClaim, checkClaims, DECOYS_SHARE } from './tasks/check-claims.ts';

const REQUESTS_KEPT = 10;
const VOID_TO_END_TRUST = 3;

const BARE_DECOYS_TOKENS = 350;

const VOID = new CallFailure(
  'The checking model approved a claim that cems knows to be false, so its approvals were void. "cems doctor" scores it; CEMS_CHECK_MODEL names another.',
  'provider',
);

/** The model that answers the second question for one user, kept honest by decoys. */
export class Checker {
  constructor(
    private readonly model: ChatModel,
    private readonly trust: TrustRecord,
    private readonly save: (trust: TrustRecord) => Promise<unknown>,
    private readonly onDistrust?: () => void,
  ) {}

  get isTrusted(): boolean {
    return this.trust.endedAt === null;
  }

  /** A void request is asked once more, in halves. */
  async ask(claims: AskedClaim[]): Promise<(Finding | CallFailure)[]> {
    const findings = await this.askOnce(claims);
    const voided = claims.filter((_, index) => findings[index] === VOID);
    const parts = halves(voided).filter(({ length }) => length > 0);
    const again = (await allFinished(parts.map((part) => this.askOnce(part)))).flat();
    return findings.map((finding) => (finding === VOID ? again.shift()! : finding));
  }

  private async askOnce(claims: AskedClaim[]) {
    const hadVoid = this.trust.recent.includes(true);
    const findings = await this.model.requests.settle(claims, (client, some) => this.amongDecoys(client, some));
    // A record with no void request says as little as none.
    if (hadVoid || this.trust.recent.includes(true)) await this.save(this.trust);
    return findings;
  }

  /** Every request has decoys of its own, also when it is a retry or a part of another. */
  private async amongDecoys(client: OpenAI, claims: AskedClaim[]) {
    if (!this.isTrusted) return claims.map(() => VOID);
    const { lineUp, decoys } = withDecoys(claims, this.model.contextTokens * DECOYS_SHARE - BARE_DECOYS_TOKENS);
    const findings = await this.model.exchange(client, checkClaims, lineUp);
    const findingOn = (claim: AskedClaim) => findings[lineUp.indexOf(claim)];
    const isVoid = decoys.some((decoy) => findingOn(decoy) && decoy.isApprovedBy(findingOn(decoy)!));
    if (!isVoid && !decoys.every(findingOn)) throw badReply('it leaves some claims unanswered');
    this.record(isVoid);
    return claims.map((claim) => (isVoid || !this.isTrusted ? VOID : findingOn(claim)));
  }

  private record(isVoid: boolean): void {
    if (!this.isTrusted) return;
    this.trust.recent = [...this.trust.recent, isVoid].slice(-REQUESTS_KEPT);
    if (this.trust.recent.filter(Boolean).length < VOID_TO_END_TRUST) return;
    this.trust.endedAt = new Date();
    this.onDistrust?.();
  }
}
