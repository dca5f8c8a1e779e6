// Random histories of jobs, agents, people and provider faults, with the eight guarantees checked after every step.
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { byId } from '../../src/collections.ts';
import { Refusal } from '../../src/errors.ts';
import { JOB_NAMES } from '../../src/jobs/catalog.ts';
import { planPurge, purge } from '../../src/review/purge.ts';
import { restore } from '../../src/review/restore.ts';
import { EFFORT } from '../support/arbitraries.ts';
import { liveState, runnerOf } from '../support/jobs.ts';
import { range } from '../support/notes.ts';
import { EMBEDDING_MODEL } from '../support/settings.ts';
import { bagOfWords } from '../support/simulated-models.ts';
import { dot, WIDTH } from '../support/vectors.ts';
import { describeStores, SERVER_SHAPES } from '../support/world.ts';

const AUDIENCES = [{ user: 'ada' }, { user: 'ada', scope: 'shared' }, { user: 'bo' }];
const WORDINGS = [
  (pump) => `${pump} needs fresh grease weekly.`,
  (pump) => `${pump} needs  fresh grease weekly`,
  (pump) => `${pump} needs fresh grease indoors.`,
  (pump) => `${pump} never needs fresh grease weekly.`,
  (pump, serial) => `${pump} needs fresh grease weekly at valve V${serial}.`,
];

/** How the provider misbehaves, and whether a run must then own up to unfinished work. */
const FAULTS = {
  none: {},
  empty: { loud: true, intercept: () => ({ content: '' }) },
  'cut off': { loud: true, intercept: () => ({ finish_reason: 'length' }) },
  'no credit': { loud: true, intercept: () => ({ status: 402 }) },
  credulous: { judge: () => ({ relation: 'duplicate', covered_by: 'a' }), merge: ([{ text }]) => text },
  inventive: {
    merge: (memories) => `${memories.map(({ text }) => text).join(' ')} See V999999.`,
    condense: ({ memories }) => [{ text: 'Grease V999999.', sources: memories.map(({ id }) => id) }],
  },
};

/** Pruned, although a line stated it then or two more of its category were old, and now stated by no live line. */
const PRUNED_FOR_NO_LINE = `
  select d.content from memory_documents d join cems_retired r on r.memory_id = d.id and r.retired_at = d.deleted_at
  where r.kind = 'prune'
    and (r.summarized or 3 <= (
      select count(*) from memory_documents other
      where (other.user_id, other.scope, other.category) = (d.user_id, d.scope, d.category)
        and other.created_at < r.retired_at - interval '30 days' and other.updated_at <= r.retired_at
        and coalesce(other.deleted_at, 'infinity') >= r.retired_at))
    and not exists (select from memory_documents twin where twin.content = d.content and twin.id <> d.id)
    and not exists (
      select from cems_summaries s join memory_documents summary on summary.id = s.memory_id, jsonb_array_elements(items) line
      where summary.deleted_at is null and line->'stated' ? d.id::text and strpos(summary.content, line->>'text') > 0)`;

const specificsOf = (text) => text.match(/\b[PSV]\d+\b/g) ?? [];
const audienceOf = ({ user_id, scope }) => `${user_id} ${scope}`;
const isSummary = ({ category }) => category === 'category-summary';

const step = (name, weight, fields) => ({ weight, arbitrary: fc.record({ name: fc.constant(name), ...fields }) });
const [job, pick] = [fc.constantFrom(...JOB_NAMES, 'consolidation'), fc.nat(999)];
const anyStep = fc.oneof(
  step('write', 5, {
    audience: fc.nat(2),
    category: fc.constantFrom('general', 'observation'),
    days: fc.constantFrom(1, 40, 100),
    notes: fc.array(fc.tuple(fc.nat(5), fc.nat(4)), { minLength: 4, maxLength: 14 }),
  }),
  step('run', 8, {
    job,
    fault: fc.constantFrom('none', 'none', ...Object.keys(FAULTS)),
    race: fc.option(pick, { freq: 2 }),
  }),
  step('runAndUndo', 2, { job }),
  step('settle', 1, { job }),
  step('switchModel', 1, {}),
  step('wait', 2, { days: fc.constantFrom(1, 35, 100) }),
  ...['edit', 'pin', 'remove', 'destroy', 'bringBack', 'undoEarlier', 'removeSummary', 'erase'].map((name) =>
    step(name, 1, { pick }),
  ),
);

/** A few random histories seldom undo a run of each job that had something to do. */
const EACH_JOB_UNDONE = [
  ['consolidation', 'general', 1],
  ['reflect', 'observation', 1],
  ['summarization', 'general', 40],
].flatMap(([job, category, days], audience) => [
  { name: 'write', audience, category, days, notes: range(12, 0).map((n) => [n % 6, n < 6 ? 4 : 0]) },
  { name: 'runAndUndo', job },
]);

/** Undoing an addition to a summary leaves the summary standing, which undoing its first run does not. */
const ADDITION_UNDONE = ['run', 'runAndUndo'].flatMap((name) => [
  { name: 'write', audience: 0, category: 'general', days: 40, notes: range(6).map((pump) => [pump, 4]) },
  { name, job: 'summarization' },
]);

class History {
  model = EMBEDDING_MODEL;
  serial = 0;
  /** Every specific that an agent wrote, by audience. */
  written = new Set();
  /** The memories that have ever held each valve's number. */
  holders = new Map();
  /** The memory in which an agent wrote each valve's number. */
  origins = new Map();
  /** What undos have taken back, in the words of `deeds`. */
  undone = new Set();

  constructor(readonly world) {}

  rows = () => this.world.query('select * from memory_documents order by created_at, content');
  vectorOf = (text) => bagOfWords(text, this.model, WIDTH);
  chosen = (rows, pick) => rows.filter((row) => !isSummary(row)).slice(pick % (rows.length || 1))[0];

  async write({ audience, category, days, notes }) {
    for (const [pump, wording] of notes) {
      const text = WORDINGS[wording](`Pump P${pump} of site S${audience}`, ++this.serial);
      if ((await this.world.texts()).includes(text)) continue;
      const memory = await this.world.add(text, {
        ...AUDIENCES[audience],
        category,
        days,
        vector: this.vectorOf(text),
      });
      this.noteWritten(await this.world.row(memory));
    }
  }

  noteWritten(row) {
    for (const valve of row.content.match(/\bV\d+/g) ?? []) this.origins.set(valve, row.id);
    for (const specific of specificsOf(row.content)) this.written.add(`${audienceOf(row)} ${specific}`);
  }

  async edit({ pick }) {
    const row = this.chosen(await this.world.live(), pick);
    if (!row) return undefined;
    const content = `Hose V${++this.serial} of site ${/S\d/.exec(row.content)} leaks.`;
    await this.world.edit(row, content, this.vectorOf(content));
    this.noteWritten({ ...row, content });
    return { ...row, content, overwritten: row.content, takenIn: await this.mergedInto(row) };
  }

  /** Directly or by way of others. */
  async mergedInto({ id }) {
    const merged = await this.world.query(
      `with recursive merged (id) as (
         select $1::uuid union select memory_id from cems_retired join merged on into_id = merged.id)
       select id from merged`,
      id,
    );
    return merged.map((row) => row.id);
  }

  /** For each memory that a newer fact replaced, the one that stands for that fact now. */
  async replacedBy() {
    const rows = byId(await this.world.query('select memory_id as id, into_id, kind from cems_retired'));
    const heirOf = (id) => (rows.get(id)?.into_id ? heirOf(rows.get(id).into_id) : id);
    const isReplaced = (row) => row && (row.kind === 'supersede' || isReplaced(rows.get(row.into_id)));
    return new Map([...rows.values()].filter(isReplaced).map(({ id }) => [id, heirOf(id)]));
  }

  async change(pick, columns) {
    const row = this.chosen(await this.world.live(), pick);
    if (row) await this.world.update(row, columns);
  }
  pin = ({ pick }) => this.change(pick, { tags: ['pinned'] });
  remove = ({ pick }) => this.change(pick, { deleted_at: new Date() });

  async removeSummary({ pick }) {
    const all = (await this.world.live()).filter(isSummary);
    if (all.length > 0) await this.world.update(all[pick % all.length], { deleted_at: new Date() });
    await this.run({ job: 'reindex' });
  }

  async wait({ days }) {
    await this.world.passDays(days);
    // What an undo brought back may fall idle again.
    for (const deed of this.undone) if (/^(prune|archive) /.test(deed)) this.undone.delete(deed);
  }

  async destroy({ pick }) {
    const row = this.chosen(await this.rows(), pick);
    if (!row) return;
    await this.world.destroy(row);
    // 5: what only this memory ever said leaves the journal and every cache.
    for (const valve of specificsOf(row.content).filter((specific) => this.holders.get(specific)?.size === 1))
      expect([
        ...(await this.world.tablesHolding(`${valve}.`)),
        ...(await this.world.tablesHolding(`${valve} `)),
      ]).toEqual([]);
  }

  // 5: erased words are in no table after a purge, unless a pin holds them.
  async erase({ pick }) {
    const rows = byId(await this.rows());
    const written = [...this.origins].filter(([valve, id]) => specificsOf(rows.get(id)?.content ?? '').includes(valve));
    const [valve, id] = written[pick % written.length] ?? [];
    if (!valve) return;
    await this.world.destroy({ id });
    const { problems } = await purge(await this.context(), await planPurge(await this.context(), 36_500));
    if (problems.length === 0)
      expect(JSON.stringify(await this.world.store.dump())).not.toMatch(new RegExp(`[ ']${valve}[ .']`));
  }

  async bringBack({ pick }) {
    const row = this.chosen(
      (await this.rows()).filter(({ deleted_at }) => deleted_at),
      pick,
    );
    const restoring = row && restore(await this.context(), [row.id]);
    await restoring?.catch((error) => expect(error).toBeInstanceOf(Refusal));
  }

  async undoEarlier({ pick }) {
    const runs = await this.world.query(
      `select id as run_id from cems_runs where changes > 0 and job <> 'purge' order by started_at`,
    );
    if (runs.length > 0) await this.undo(runs[pick % runs.length]);
  }

  async undo(run) {
    const standing = await this.deeds(run);
    const outcome = await this.world.undo(run, this.env);
    const left = await this.deeds(run);
    for (const deed of standing) if (!left.includes(deed)) this.undone.add(deed);
    return outcome;
  }

  /** Each text that a run retired or summarized, and each pair that it put in conflict, unless that has been undone. */
  async deeds({ run_id }) {
    const rows = await this.world.query(
      `select kind || ' ' || string_agg(memory_id || ' ' || (before->>'hash'), ' ' order by memory_id) as deed
       from cems_changes change join cems_steps on change_id = change.id
       where run_id = $1 and undone_at is null and (action = 'retire' or action = 'keep' and kind in ('summarize', 'conflict'))
       group by change.id, case when kind <> 'conflict' then memory_id end`,
      run_id,
    );
    return rows.map(({ deed }) => deed);
  }

  get env() {
    return { CEMS_EMBEDDING_MODEL: this.model };
  }
  context = () => this.world.context(this.env);

  async run({ job, fault = 'none', race = null }) {
    const { world } = this;
    const { loud, intercept, judge, merge, condense } = FAULTS[fault];
    const before = await this.rows();
    let raced;
    world.heal();
    Object.assign(world.provider, { judge, merge, condense });
    world.provider.intercept = async ({ task }) => {
      if (task === 'embeddings') return undefined;
      if (race !== null) raced ??= this.edit({ pick: race });
      await raced;
      return intercept?.();
    };

    const report = await runnerOf(world, job)({ env: this.env, switchModel: true });

    const [edited, after] = [await raced, await this.rows()];
    const live = after.filter(({ deleted_at }) => !deleted_at);
    const replacedBy = await this.replacedBy();
    // 2: the agent's edit stands.
    if (edited) expect(after).toContainEqual(expect.objectContaining({ id: edited.id, content: edited.content }));
    // 3: what a memory said is still said to its audience, unless it aged out.
    for (const row of before.filter((row) => !row.deleted_at && !isSummary(row) && row.id !== edited?.id)) {
      const kept = live.filter((other) => audienceOf(other) === audienceOf(row) && !isSummary(other));
      const aged = Date.now() - row.created_at >= 90 * 86_400_000 && ['summarization', 'reindex'].includes(job);
      const current = row.content.split('\nEarlier (')[0];
      const needed = [...specificsOf(current), ...(current.match(/never/) ?? [])];
      const saysIt = (content) => needed.every((word) => content.includes(word));
      // An edit may overwrite what the run had just merged into that memory, and nothing else.
      const isOverwritten = edited?.takenIn.includes(row.id) && saysIt(edited.overwritten);
      // Only the two latest of the facts that one memory replaced stay in its text.
      const fellOff = kept.some(
        ({ id, content }) => id === replacedBy.get(row.id) && content.split('\nEarlier (').length === 3,
      );
      expect(aged || isOverwritten || fellOff || kept.some(({ content }) => saysIt(content)), row.content).toBe(true);
      if (row.tags?.includes('pinned'))
        expect(live).toContainEqual(expect.objectContaining({ id: row.id, content: row.content }));
    }
    // 4: no prompt spans two audiences.
    for (const { input } of world.asked()) expect(new Set(JSON.stringify(input).match(/\bS\d\b/g)).size).toBe(1);
    // 5: a job destroys nothing.
    expect(after.map(({ id }) => id)).toEqual(expect.arrayContaining(before.map(({ id }) => id)));
    // 5: an undo stays undone.
    expect((await this.deeds(report)).filter((deed) => this.undone.has(deed))).toEqual([]);
    // 6: a fault is owned up to, and a healthy run succeeds.
    if (loud && world.asked().length > 0) expect([1, 3]).toContain(report.exit_code);
    // A pin or an edit can hold up an erasure.
    if (!loud) expect(report.problems.filter((problem) => !problem.startsWith('An erasure is incomplete'))).toEqual([]);
    return report;
  }

  // 5: undo gives everything back, and the next run leaves it so.
  async runAndUndo({ job }) {
    // What follows an erasure cannot be undone, and so happens first.
    await planPurge(await this.context(), 0);
    const before = await liveState(this.world);
    const { skipped } = await this.undo(await this.run({ job }));
    // The earlier text of a summary does not come back if it quoted a memory that has been destroyed.
    for (const { kind, reason } of skipped) expect(`${kind}: ${reason}`).toMatch(/^(summarize|amend): .*destroyed/);
    const comparable = (rows) => rows.filter((row) => skipped.length === 0 || !isSummary(row));
    expect(comparable(await liveState(this.world))).toEqual(comparable(before));
    await this.run({ job });
  }

  // 7: runs converge, and then cost nothing.
  async settle({ job }) {
    const changesBy = async (run) =>
      (await this.world.query('select from cems_changes where run_id = $1', run.run_id)).length;
    for (let runs = 0; (await changesBy(await this.run({ job }))) > 0; runs++) expect(runs).toBeLessThan(5);
    expect([await changesBy(await this.run({ job })), this.world.asked()]).toEqual([0, []]);
  }

  async switchModel() {
    this.model = `model-${++this.serial}`;
    await this.run({ job: 'reindex' });
  }

  async checkStore() {
    // 1: every memory is whole.
    await this.world.expectSound();
    for (const row of await this.rows()) {
      for (const specific of specificsOf(row.content)) {
        // 3 and 4: nothing is invented, or carried to another audience.
        expect(this.written, row.content).toContain(`${audienceOf(row)} ${specific}`);
        if (specific.startsWith('V')) this.holders.set(specific, new Set(this.holders.get(specific)).add(row.id));
      }
    }
    // 3: a memory is pruned only for a live line that states it.
    expect(await this.world.query(PRUNED_FOR_NO_LINE)).toEqual([]);
    // 8: every vector is the current model's.
    for (const { content, vector } of await this.world.query(
      'select content, embedding::text as vector from memory_chunks',
    ))
      expect(dot(JSON.parse(vector), this.vectorOf(content)), content).toBeGreaterThan(0.999);
  }
}

describeStores(
  'random histories',
  (world) => {
    test('keep the eight guarantees', { timeout: 120_000 * EFFORT }, () =>
      fc.assert(
        fc.asyncProperty(fc.array(anyStep, { minLength: 30, maxLength: 30 }), async (steps) => {
          await world.reset();
          world.provider.embed = undefined;
          const history = new History(world);
          for (const step of steps) {
            await history[step.name](step);
            await history.checkStore();
          }
        }),
        { examples: [[EACH_JOB_UNDONE], [ADDITION_UNDONE]], numRuns: 2 + 4 * EFFORT, endOnFailure: true },
      ),
    );
  },
  SERVER_SHAPES,
);
