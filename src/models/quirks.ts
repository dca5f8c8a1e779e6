import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { CallFailure } from './failures.ts';
import { classifyAccountError, isInputTooLarge, ProbeRejectedError } from './provider-rejection.ts';
import { isRefusal, statusOf } from './request.ts';
import { isLoopback } from './transport.ts';

/** Where what has been learnt about a model outlives the process. */
export interface QuirkMemory {
  load(model: string): Promise<object | undefined>;
  save(model: string, form: object): Promise<void>;
}

/** The values to try for each parameter, from the best to the plainest. */
type Choices<Form> = { [Name in keyof Form]: Form[Name][] };
type Request<Form, Reply> = (form: Form) => Promise<Reply>;

/** A refusal comes at once, so the other requests need not wait for a whole answer. */
export const HEAD_START_MS = { remote: 300, local: 30 };
const MAX_FAILED_SEARCHES = 4;

/** Finds the form of request that a model accepts by trying, whatever the words in which it refuses. */
export class Quirks<Form extends object> {
  private readonly choices: [keyof Form, unknown[]][];
  private readonly best: Form;
  private form: Form;
  private remembered = false;
  private proven = false;
  private failedSearches = 0;
  /** Once set, every request fails with it and none is sent. */
  private permanentError: unknown;
  private loaded: Promise<void> | undefined;
  private headStart: Promise<unknown> | undefined;
  private search: Promise<unknown> | undefined;

  constructor(
    private readonly model: string,
    choices: Choices<Form>,
    private readonly provider: { baseUrl: string },
    private readonly memory?: QuirkMemory,
  ) {
    this.choices = Object.entries(choices) as [keyof Form, unknown[]][];
    this.form = this.best = Object.fromEntries(this.choices.map(([name, [best]]) => [name, best])) as Form;
  }

  /** `probe` sends a valid request that contains no stored memory. It is called only after `request` was refused. */
  async send<Reply>(request: Request<Form, Reply>, probe: Request<Form, unknown>): Promise<Reply> {
    this.loaded ??= this.load();
    await this.loaded;
    if (this.headStart) await this.headStart;
    const reply = this.sendOrSearch(request, probe);
    const wait = HEAD_START_MS[isLoopback(this.provider.baseUrl) ? 'local' : 'remote'];
    if (!this.remembered) this.headStart ??= Promise.race([reply.catch(() => {}), sleep(wait, null, { ref: false })]);
    return reply;
  }

  async learn(change: Partial<Form>): Promise<void> {
    this.form = { ...this.form, ...change };
    await this.save();
  }

  private async load(): Promise<void> {
    const form = await this.memory?.load(this.model);
    this.form = { ...this.best, ...form };
    this.remembered = form !== undefined;
  }

  private async save(): Promise<void> {
    this.remembered = true;
    // An answer that is paid for is worth more than this note, which the next run can make again.
    await this.memory?.save(this.model, this.form).catch(() => {});
  }

  private async sendOrSearch<Reply>(request: Request<Form, Reply>, probe: Request<Form, unknown>): Promise<Reply> {
    while (this.search) await this.search;
    if (this.permanentError) throw this.permanentError;
    const { form } = this;
    try {
      const reply = await request(form);
      this.proven = true;
      if (!this.remembered) await this.save();
      return reply;
    } catch (error) {
      if (!isRefusal(error)) throw error;
      while (this.search) await this.search;
      if (this.form !== form || this.permanentError) return this.sendOrSearch(request, probe);
      const reply = this.handleRefusal(request, probe, error);
      this.search = reply.catch(() => {}).then(() => (this.search = undefined));
      return reply;
    }
  }

  /** The cause of a refusal is a parameter, the input, or the account. A search finds the first, and a probe the last. */
  private async handleRefusal<Reply>(request: Request<Form, Reply>, probe: Request<Form, unknown>, refusal: unknown) {
    const hasKnownCause = refusal instanceof CallFailure || statusOf(refusal) === 404 || isInputTooLarge(refusal);
    const probesFirst = !hasKnownCause && classifyAccountError(refusal) !== undefined;
    if (probesFirst) await this.assertProbeAccepted(probe);
    try {
      if (this.failedSearches >= (this.proven ? 1 : MAX_FAILED_SEARCHES)) throw refusal;
      return await this.findForm(request, refusal);
    } catch (error) {
      if (error === refusal && !hasKnownCause && !probesFirst) await this.assertProbeAccepted(probe);
      throw error;
    }
  }

  /** Throws `ProbeRejectedError` if `probe` is refused both with the current parameters and with the plainest. */
  private async assertProbeAccepted(probe: Request<Form, unknown>): Promise<void> {
    let refusal: unknown;
    for (const form of [this.form, this.plainerForms().at(-1)!]) {
      try {
        await probe(form);
        return;
      } catch (error) {
        if (!isRefusal(error)) throw error;
        refusal = error;
      }
    }
    this.permanentError = new ProbeRejectedError(refusal);
    throw this.permanentError;
  }

  /** Makes the request plainer until it is accepted, then gives back each parameter that turns out to be innocent. */
  private async findForm<Reply>(request: Request<Form, Reply>, refusal: unknown): Promise<Reply> {
    const offer = (form: Form) =>
      request(form).then(
        (reply) => ({ form, reply }),
        (error) => (isRefusal(error) ? undefined : Promise.reject(error)),
      );
    let accepted: Awaited<ReturnType<typeof offer>>;
    for (const form of this.plainerForms()) if (!isDeepStrictEqual(form, this.form)) accepted ??= await offer(form);
    if (!accepted) {
      // The fault is in what was sent, or there is no such model.
      this.failedSearches++;
      if (statusOf(refusal) === 404) this.permanentError = refusal;
      throw refusal;
    }
    try {
      for (const [name, values] of this.choices) {
        for (const value of values) {
          if (values.indexOf(value) < values.indexOf(accepted.form[name]))
            accepted = (await offer({ ...accepted.form, [name]: value })) ?? accepted;
        }
      }
      await this.learn(accepted.form);
    } catch {
      // Cut short by a limit, the search still has its answer, and a form that will do for this run.
      this.form = accepted.form;
      this.remembered = true;
    }
    return accepted.reply;
  }

  /** Every parameter gives way once before any does so twice. */
  private plainerForms(): Form[] {
    const forms = [{ ...this.form, ...this.best }];
    for (const step of [1, 2]) {
      for (const [name, values] of this.choices)
        if (step < values.length) forms.push({ ...forms.at(-1)!, [name]: values[step] });
    }
    return forms;
  }
}
