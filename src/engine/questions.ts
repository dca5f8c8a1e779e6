import type { ChatModel } from '../models/chat-model.ts';
import { Checker } from '../models/checker.ts';
import type { AskedClaim } from '../models/tasks/check-claims.ts';
import type { TrustRecord } from '../rules/decoys.ts';
import { joinTexts } from '../rules/distillation.ts';
import type { Memory } from '../rules/memory.ts';
import { contentHoldsSecret, labelHoldsSecret } from '../rules/secret-labels.ts';
import type { Store } from '../store/db/store.ts';
import { readTrust, saveTrust } from '../store/ledger/trust.ts';
import type { AnswerCache } from './answer-cache.ts';
import { askerFor, type OnSend } from './asker.ts';
import { batched } from './batched.ts';
import { gatesFor, type OnRefusal } from './gates.ts';
import type { StoreModels } from './models.ts';

/**
 * `ask` takes one item, and the engine packs those that are asked side by side into requests. `gates.check(text, sources)`
 * gives the sources that a text may replace.
 */
export type Questions = Awaited<ReturnType<typeof questionsFor>>;

interface Listener {
  onRefusal: OnRefusal;
  onSend?: OnSend;
  onAnswer?(task: string): void;
  onSecret?(): void;
  onDistrust?(model: string): void;
}

/** All that may be asked of chat models about one user's memories, by a job or for a person. */
export async function questionsFor(
  store: Store,
  { chat, checker: model }: StoreModels,
  userId: string,
  cache: AnswerCache,
  listener: Listener,
) {
  const checker = model && (await checkerFor(store, model, userId, listener));
  const [scanned, labels] = [new Map<string, Promise<boolean>>(), new Map<string, Promise<boolean>>()];
  const isSecretLabel = (label: string) => labels.get(label) ?? labels.set(label, labelHoldsSecret(label)).get(label)!;
  /** Each memory is scanned, and counted, once. Its project and category travel with its text, into prompts and headings. */
  function isSecret(memory: Memory): Promise<boolean> {
    const { id, hash, project, category } = memory;
    const scan = async () => {
      const scans = [
        contentHoldsSecret(joinTexts(memory), project),
        isSecretLabel(project ?? ''),
        isSecretLabel(category),
      ];
      const found = (await Promise.all(scans)).includes(true);
      if (found) listener.onSecret?.();
      return found;
    };
    const key = [id, hash, project, category].join();
    return scanned.get(key) ?? scanned.set(key, scan()).get(key)!;
  }

  const { ask, remember } = askerFor(chat, cache, { ...listener, isSecret });
  const request = (batch: unknown[]) => checker!.ask(batch as AskedClaim[]);
  return {
    ask,
    remember,
    gates: gatesFor(askerFor(model, cache, { ...listener, isSecret, request }).ask, checker, listener.onRefusal),
    isSecret,
    /** Changes whenever what was parked deserves another try. */
    modelStamp: () => [chat?.name, chat?.contextTokens, model?.name, checker?.isTrusted].join(),
  };
}

async function checkerFor(store: Store, model: ChatModel, userId: string, { onDistrust }: Listener) {
  const save = batched(async (records: TrustRecord[]) => saveTrust(store, userId, model.name, records.at(-1)!));
  return new Checker(model, await readTrust(store, userId, model.name), save, () => onDistrust?.(model.name));
}
