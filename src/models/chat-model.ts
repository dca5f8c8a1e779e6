import type OpenAI from 'openai';
import * as z from 'zod';
import { pack, sum } from '../collections.ts';
import type { Settings } from '../settings/load-settings.ts';
import { describeProvider, isHosted, isOpenAi, type Provider } from '../settings/providers.ts';
import type { Budget } from './budget.ts';
import { CallFailure, isOwnFault } from './failures.ts';
import { InFlight } from './in-flight.ts';
import { parseReply, STARTS_AS_ANSWER } from './parse-reply.ts';
import { PROBE_PAIR } from './probe-inputs.ts';
import { type QuirkMemory, Quirks } from './quirks.ts';
import { post } from './request.ts';
import { RequestQueue } from './request-queue.ts';
import { judgePairs } from './tasks/judge-pairs.ts';
import type { Task } from './tasks/task.ts';
import { estimateTokens, fewestTokens } from './tokens.ts';

type Completion = OpenAI.ChatCompletion & { usage?: { cost?: number } };

interface Form {
  temperature: 0 | null;
  effort: 'low' | null;
  cap: 'max_tokens' | 'max_completion_tokens' | null;
  format: 'json_schema' | 'json_object' | null;
  /** Set once the model has thought for so long that its answer was cut off. */
  thinks?: true;
}

const LOCAL_CONTEXT = 4096;
const HOSTED_CONTEXT = 32_000;
const LONGEST_REPLY = 16_000;
const TEMPLATE_TOKENS = 60;

export class ChatModel {
  readonly requests: RequestQueue;
  readonly contextTokens: number;
  private readonly quirks: Quirks<Form>;
  private readonly inFlight = new InFlight();

  constructor(
    private readonly provider: Provider,
    private readonly settings: Settings,
    private readonly budget: Budget,
    private readonly signal?: AbortSignal,
    memory?: QuirkMemory,
    neighbour?: ChatModel,
  ) {
    this.requests = new RequestQueue(provider, settings, signal, neighbour?.requests);
    this.contextTokens = settings.CEMS_LLM_CONTEXT_TOKENS ?? (isHosted(provider) ? HOSTED_CONTEXT : LOCAL_CONTEXT);
    // Servers that know only the older name ignore the newer without a word.
    const cap: Form['cap'][] = [...(isOpenAi(provider) ? [] : ['max_tokens' as const]), 'max_completion_tokens', null];
    this.quirks = new Quirks<Form>(
      describeProvider(provider),
      { temperature: [0, null], effort: ['low', null], cap, format: ['json_schema', 'json_object', null] },
      provider,
      memory,
    );
  }

  get name(): string {
    return this.provider.model;
  }

  fits<Item>(task: Task<Item, unknown>, item: Item): boolean {
    return weightOf(task, item) <= this.roomFor(task) && task.answerTokens(item) <= LONGEST_REPLY;
  }

  isOutage(failure: CallFailure): boolean {
    return !isOwnFault(failure, this.requests.hasAnswered);
  }

  whenReadyFor = ({ name }: { name: string }, isMoreComing: () => boolean) =>
    this.requests.whenReadyForMore(() => this.inFlight.countOf(name), isMoreComing);

  /** Those that are idle, or about to be. */
  private get openSlots(): number {
    return this.requests.idleSlots + this.inFlight.countNearlyDone() || 1;
  }

  /** How many of these requests to send now. The last round is better cut once it is known how many slots it gets. */
  howManyNow(requests: number): number {
    return Math.max(this.openSlots, requests - this.settings.CEMS_LLM_CONCURRENCY);
  }

  /** Batches that fill the open slots and end together, each within the context. */
  batches<Item>(task: Task<Item, unknown>, items: Item[]): Item[][] {
    const slots = this.openSlots;
    const room = Math.min(this.roomFor(task), LONGEST_REPLY);
    const fewest = pack(items, (item) => weightOf(task, item), room, task.mostPerRequest).length;
    const worthwhile = Math.max(fewest, Math.floor(items.length / (task.fewestPerRequest ?? 1)));
    // The batches that get one item more get the shortest answers.
    const tokens = new Map(items.map((item) => [item, task.answerTokens(item)]));
    const waiting = items.toSorted((a, b) => tokens.get(b)! - tokens.get(a)!);
    const batches: Item[][] = [];
    for (let left = Math.min(slots * Math.ceil(fewest / slots), worthwhile); left > 0; left--)
      batches.push(waiting.splice(0, Math.floor(waiting.length / left)));
    return batches.flatMap((batch) => pack(batch, (item) => weightOf(task, item), room));
  }

  ask<Item, Answer>(task: Task<Item, Answer>, batch: Item[]): Promise<(Answer | CallFailure)[]> {
    return this.requests.settle(batch, (client, items) => this.exchange(client, task, items));
  }

  /** One request, with no retry. */
  async exchange<Item, Answer>(client: OpenAI, task: Task<Item, Answer>, items: Item[]) {
    return task.read(await this.inFlight.track(task.name, () => this.complete(client, task, items)), items);
  }

  private roomFor({ instructions, reservedShare = 0 }: { instructions: string; reservedShare?: number }): number {
    return this.contextTokens * (1 - reservedShare) - estimateTokens(instructions) - TEMPLATE_TOKENS;
  }

  private async complete<Item>(client: OpenAI, task: Task<Item, unknown>, items: Item[]): Promise<unknown> {
    const prompt = buildPrompt(task, items);
    const { choice, usage, form } = await this.quirks.send(
      (form) => this.postCompletion(client, prompt, form),
      (form) => this.postCompletion(client, buildPrompt(judgePairs, [PROBE_PAIR]), form),
    );
    if ((usage?.prompt_tokens || prompt.promptTokens) < fewestTokens(task.instructions + prompt.input)) {
      const remedy = "Set CEMS_LLM_CONTEXT_TOKENS to the model's real context.";
      throw new CallFailure(`The provider cut the prompt short. ${remedy}`, 'input', true);
    }
    if (form.thinks || !ranOutThinking(choice, usage?.completion_tokens)) return parseReply(choice);
    await this.quirks.learn({ thinks: true });
    return this.complete(client, task, items);
  }

  private postCompletion<Item>(client: OpenAI, prompt: Prompt<Item>, form: Form) {
    const { task, input, promptTokens, expectedReplyTokens } = prompt;
    const maxTokens = promptTokens + this.replyCap(form, promptTokens, expectedReplyTokens);
    return this.budget.spend('chat', promptTokens + expectedReplyTokens, maxTokens, async (granted, used) => {
      used.prompt_tokens = promptTokens;
      const body = this.body(task, input, form, Math.floor(granted - promptTokens));
      const { choices, usage } = await post<Completion>(client, '/chat/completions', body, this.signal);
      used.prompt_tokens = usage?.prompt_tokens || promptTokens;
      used.completion_tokens = usage?.completion_tokens ?? expectedReplyTokens;
      used.cost = usage?.cost;
      return { choice: choices?.[0], usage, form };
    });
  }

  /** The cap stops a model that never ends. One that thinks is not limited to a context that is only assumed. */
  private replyCap({ thinks }: Form, promptTokens: number, expected: number): number {
    const room = thinks
      ? (this.settings.CEMS_LLM_CONTEXT_TOKENS ?? Infinity) - promptTokens
      : Math.min(this.contextTokens - promptTokens, expected * 2 + this.contextTokens / 4);
    return Math.min(room, LONGEST_REPLY);
  }

  private body<Item>(task: Task<Item, unknown>, input: string, form: Form, tokens: number) {
    const { temperature, effort, cap, format } = form;
    const { $schema: _, ...schema } = z.toJSONSchema(task.schema);
    const strict = format === 'json_schema' && { json_schema: { name: task.name, strict: true, schema } };
    return {
      model: this.provider.model,
      messages: [
        { role: 'system', content: task.instructions },
        { role: 'user', content: input },
      ],
      temperature: temperature ?? undefined,
      reasoning_effort: effort ?? undefined,
      ...(cap && { [cap]: tokens }),
      ...(format && { response_format: { type: format, ...strict } }),
    };
  }
}

type Prompt<Item> = ReturnType<typeof buildPrompt<Item>>;

function buildPrompt<Item>(task: Task<Item, unknown>, items: Item[]) {
  const input = JSON.stringify(task.input(items));
  const promptTokens = estimateTokens(task.instructions + input) + TEMPLATE_TOKENS;
  return { task, input, promptTokens, expectedReplyTokens: sum(items.map(task.answerTokens)) };
}

/** A reply that was cut off before its answer began, or that spent most of its tokens out of sight. */
function ranOutThinking(choice: OpenAI.ChatCompletion.Choice | undefined, spent = 0): boolean {
  const content = `${choice?.message?.content ?? ''}`;
  return choice?.finish_reason === 'length' && (!STARTS_AS_ANSWER.test(content) || spent > 2 * estimateTokens(content));
}

const weightOf = <Item>(task: Task<Item, unknown>, item: Item) =>
  estimateTokens(JSON.stringify(task.input([item]))) + task.answerTokens(item);
