// Logs, records and steps repeat on purpose. Marks their items, so that no job takes a repeat for a duplicate.
import { replaceHiddenRuns } from '../../rules/hidden-characters.ts';
import { hashOf } from '../../rules/memory.ts';
import { wordingOf } from '../../rules/same-wording.ts';
import { createAdjacencyTag, isShortText } from '../../rules/short-items.ts';
import { ARTICLES } from '../../rules/vocabulary.ts';
import type { Item } from './format.ts';
import { hasTimestamp, isLogList, isLogTitle } from './log-entries.ts';

/** The partition of an item that is compared with no other. */
export const ISOLATED = 'isolated';

/** `Key: value`, with a key of up to four words that may be bold or code. */
const FIELD =
  /^[^\p{L}\d]{0,6}(\p{L}[\p{L}\d_/-]{0,30}(?: [\p{L}\d_/()-]{1,30}){0,3})[*_`]{0,2}(?:::?[*_]{0,2} |：)\s*\S/u;
/** These keys label a sentence, and are no fields. */
const ADMONITION_KEY = /^(?:note|nb|important|critical|warning|caution|tip|todo|rule|remember|reminder|always|never)$/;
/** One repeated key suffices to make records if it is one of these. */
const OUTCOME_KEY = /^(?:result|outcome|status|output|error|exit code|duration|verdict)$/;

/** Under such a heading or lead-in, every item is a step, whatever its length. */
const PROCEDURE_TITLE = /\b(?:steps|procedure|checklist|runbook|workflow)\b/i;

/** Marks the log entries among `items`, which are in file order. */
export function markLogEntries(items: Item[]): void {
  for (const section of groupBySection(items)) {
    const isLog = section[0]!.context.some(isLogTitle) || isLogList(section.map(({ text }) => text));
    for (const item of section) if (isLog || hasTimestamp(item.text)) item.partition = ISOLATED;
  }
}

/** Marks the fields of records, and repeated steps, among the list items `items`, which are in file order. */
export function markRecordsAndSteps(items: Item[]): void {
  for (const section of groupBySection(items)) {
    markRecordFields(section);
    if (!section.some(isStepOrField)) continue;
    const runs = splitIntoRuns(section);
    markRepeatedRuns(runs);
    tagAdjacentItems(runs);
  }
}

const groupBySection = (items: Item[]): Iterable<Item[]> =>
  Map.groupBy(items, ({ context, section }) => JSON.stringify([context, section])).values();

function getFieldKey({ text }: Item): string | undefined {
  const key = FIELD.exec(text)?.[1]?.toLowerCase();
  return key && !ADMONITION_KEY.test(key) ? key : undefined;
}

const isStepOrField = (item: Item) =>
  isShortText(item.text) || getFieldKey(item) !== undefined || PROCEDURE_TITLE.test(item.context.at(-1) ?? '');

/** A section holds records if two keys, or one outcome key, recur after other items. */
function markRecordFields(section: Item[]): void {
  const keys = section.map(getFieldKey);
  const keysOfRuns = keys.flatMap((key, index) => (key && key !== keys[index - 1] ? key : []));
  const recurringKeys = [...Map.groupBy(keysOfRuns, String)].flatMap(([key, uses]) => (uses.length > 1 ? key : []));
  if (recurringKeys.length < 2 && !recurringKeys.some((key) => OUTCOME_KEY.test(key))) return;
  for (const [index, item] of section.entries()) if (recurringKeys.includes(keys[index]!)) item.partition = ISOLATED;
}

/** Consecutive items with the same visible wording. */
interface Run {
  wording: string;
  items: [Item, ...Item[]];
}

function splitIntoRuns(section: Item[]): Run[] {
  const runs: Run[] = [];
  for (const item of section) {
    const wording = wordingOf(replaceHiddenRuns(item.text, () => ''));
    if (runs.at(-1)?.wording === wording) runs.at(-1)!.items.push(item);
    else runs.push({ wording, items: [item] });
  }
  return runs;
}

/** Gives each occurrence of a repeated step or field its own partition, within which adjacent copies still merge. */
function markRepeatedRuns(runs: Run[]): void {
  const occurrences = Map.groupBy(runs.keys(), (index) => runs[index]!.wording);
  const getOccurrences = (index: number) => occurrences.get(runs[index]!.wording)!;
  function assignPartition(index: number): void {
    const { wording, items } = runs[index]!;
    for (const item of items)
      item.partition ??= `${hashOf(wording).slice(0, 12)} ${getOccurrences(index).indexOf(index)}`;
  }
  for (const indexes of occurrences.values()) {
    if (indexes.length < 2 || !isStepOrField(runs[indexes[0]!]!.items[0])) continue;
    for (const index of indexes) assignPartition(index);
    // If all that separates two occurrences were removed as copies, the next run would merge them as adjacent.
    for (const [position, end] of indexes.slice(1).entries()) {
      const start = indexes[position]! + 1;
      if (runs.slice(start, end).every((_, offset) => getOccurrences(start + offset)[0]! < start))
        assignPartition(start);
    }
  }
}

/** Only neighbors with a common word are named, so that removing an unrelated item changes no other item's version. */
function tagAdjacentItems(runs: Run[]): void {
  for (const [index, { wording, items }] of runs.entries()) {
    if (items[0].partition || !isShortText(items[0].text)) continue;
    const words = getContentWords(wording);
    const adjacentTexts = [runs[index - 1], runs[index + 1]].flatMap((run) =>
      run && !words.isDisjointFrom(getContentWords(run.wording)) ? run.items[0].text : [],
    );
    for (const item of items) item.adjacencyTag = createAdjacencyTag(adjacentTexts);
  }
}

const getContentWords = (text: string): Set<string> =>
  new Set(text.toLowerCase().match(/[\p{L}\p{N}]+/gu)).difference(ARTICLES);
