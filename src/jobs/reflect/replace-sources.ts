import { allFinished, pack, sum } from '../../collections.ts';
import type { Work } from '../../engine/work.ts';
import { CallFailure } from '../../models/failures.ts';
import { type Change, jointDate, jointUse, type Step } from '../../rules/change.ts';
import { type Item, REFLECTED, reflectionText } from '../../rules/condensed.ts';
import { jointSince } from '../../rules/dates.ts';
import { newMemory } from '../../rules/memory.ts';
import { answersOf, type Part } from '../steps/condense.ts';

const MOST_PER_TRANSACTION = 1000;

/** Puts the model's items in the place of their sources. `whole` says that none of it was put off. */
export async function replaceSources(work: Work, parts: Part[]) {
  const sizeOf = (items: Item[]) => sum(items.map(({ sources }) => sources.length));
  const answers = answersOf(work, parts).map(({ items }) => items);
  let [removed, added, whole] = [0, 0, true];
  for (const batch of pack(answers, sizeOf, MOST_PER_TRANSACTION)) {
    const change = await changeFor(work, batch.flat());
    if (change instanceof CallFailure) work.leaveUndone(change, sizeOf(batch.flat()));
    const outcome = change instanceof CallFailure ? undefined : await work.apply(change);
    if (outcome === 'collided') work.count('changes_dropped');
    whole &&= outcome === 'applied';
    if (change instanceof CallFailure || outcome !== 'applied') continue;
    removed += change.steps.filter(({ action }) => action === 'retire').length;
    added += change.steps.filter(({ action }) => action === 'create').length;
  }
  return { removed, added, whole };
}

/** An item that repeats a source word for word is that source, kept. */
async function changeFor(work: Work, proposed: Item[]): Promise<Change | CallFailure> {
  // Two parts of a project can come to the same sentence.
  const byText = [...Map.groupBy(proposed, reflectionText)];
  const items = await allFinished(
    byText.map(async ([content, same]) => {
      const [sources, cited] = [same.flatMap((item) => item.stated), same.flatMap((item) => item.sources)];
      const repeated = sources.find((source) => source.content === content);
      return { sources, cited, result: repeated ?? (await work.vectors.embed(content, cited)) };
    }),
  );
  const steps = new Map<string, Step>();
  const addTags = [REFLECTED];
  for (const { sources, cited, result } of items) {
    if (result instanceof CallFailure) return result;
    const { userId, scope, teamId, unknownValues, project, category } = sources[0]!;
    const edit = { addTags, saidSince: jointSince(result.content, sources) };
    const fields = {
      scope,
      teamId,
      unknownValues,
      project,
      category,
      source: 'reflection',
      ...jointUse(sources),
      ...jointDate(sources),
    };
    const memory = 'chunks' in result ? newMemory(userId, result.content, fields) : result;
    if ('chunks' in result)
      steps.set(memory.id, { action: 'create', memory, edit: { ...edit, text: result, from: cited } });
    else if (sources.length > 1) steps.set(memory.id, { action: 'edit', memory, edit });
    else steps.set(memory.id, { action: 'keep', memory });
    for (const source of sources)
      if (!steps.has(source.id)) steps.set(source.id, { action: 'retire', memory: source, into: memory.id });
  }
  const sources = [...steps.values()].filter(({ action }) => action !== 'create').length;
  for (const memory of items.flatMap(({ cited }) => cited))
    if (!steps.has(memory.id)) steps.set(memory.id, { action: 'keep', memory });
  const reason = `${sources} observations condensed into ${items.length}`;
  return { kind: 'reflect', reason, steps: [...steps.values()] };
}
