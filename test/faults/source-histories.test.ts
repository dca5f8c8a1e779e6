// Random histories on a table and a file. A fact that nobody deleted must always be in the source, or restorable.
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { mem0 } from '../sources/applications.ts';
import { markdownFile } from '../sources/file-site.ts';
import { describeSites } from '../sources/site.ts';
import { EFFORT } from '../support/arbitraries.ts';
import { failAfterStatements } from '../support/statement-faults.ts';

const SETTINGS = { CEMS_DEDUP_LLM_THRESHOLD: '0.6' };
const TOPICS = ['harbour crane inspection', 'orchard irrigation schedule', 'library catalogue backup'];
const READ_ONLY_COMMANDS = [['status'], ['list'], ['maintenance', '--job', 'all', '--dry-run'], ['audit']];

/** Each fact has a serial number, such as "F7". Two facts of one kind and topic are duplicates, or a conflict. */
const FACT_KINDS = {
  detail: (topic, serial) => `The weekly ${topic} routine for the north site covers F${serial}.`,
  state: (topic, serial) => `Our current ${topic} budget code is exactly F${serial}.`,
};

function judgeFacts(a, b) {
  const getSubject = (text) => text.slice(0, text.search(/\bF\d/));
  if (getSubject(a) !== getSubject(b)) return 'distinct';
  return a.includes('covers') ? 'duplicate' : 'conflicting';
}

const listFacts = (text) => text.match(/\bF\d+\b/g) ?? [];

const createStep = (name, weight, fields = {}) => ({
  weight,
  arbitrary: fc.record({ name: fc.constant(name), ...fields }),
});
const index = fc.nat(999);
const anyStep = fc.oneof(
  createStep('write', 5, { kind: fc.constantFrom('detail', 'state', 'state'), topic: fc.nat(2), copyCount: fc.nat(1) }),
  createStep('runJobs', 5),
  createStep('forget', 3, { index, fault: fc.oneof(fc.integer({ min: 15, max: 120 }), fc.constant('HTTP 401')) }),
  createStep('emptyAndRestore', 2, { index, runsJobs: fc.boolean() }),
  createStep('switchAndReturn', 2, { index, runsJobs: fc.boolean() }),
  createStep('undo', 1, { index }),
  createStep('passDays', 1, { days: fc.constantFrom(1, 8, 31) }),
);

/** A few random histories seldom forget a fact that a survivor holds. */
const EXAMPLE = [
  ...['state', 'state', 'state', 'detail', 'detail', 'detail'].map((kind) => ({
    name: 'write',
    kind,
    topic: 0,
    copyCount: 0,
  })),
  { name: 'runJobs' },
  { name: 'switchAndReturn', index: 0, runsJobs: false },
  { name: 'emptyAndRestore', index: 0, runsJobs: true },
  { name: 'forget', index: 0, fault: 'HTTP 401' },
  { name: 'forget', index: 3, fault: 60 },
  { name: 'passDays', days: 31 },
  { name: 'runJobs' },
  { name: 'forget', index: 0, fault: 40 },
];

class SourceHistory {
  serial = 0;
  /** The facts that were written and not deleted. */
  facts = new Set();
  forgottenFacts = new Set();
  snapshots = [];

  constructor(readonly site) {}

  get isFile() {
    return this.site.application === markdownFile;
  }

  runCommand = (args) => this.site.cems(args, SETTINGS);

  takeSnapshot() {
    return this.isFile ? this.site.read() : this.site.query('select id, vector::text, payload from mem0');
  }

  /** Without a snapshot, it empties the source. */
  async loadSnapshot(snapshot?) {
    if (this.isFile) return this.site.write(snapshot ?? '');
    await this.site.query('delete from mem0');
    await this.site.query(
      'insert into mem0 select * from json_populate_recordset(null::mem0, $1)',
      JSON.stringify(snapshot ?? []),
    );
  }

  async write({ kind, topic, copyCount }) {
    const text = FACT_KINDS[kind](TOPICS[topic], ++this.serial);
    for (let copy = 0; copy <= copyCount; copy++) await this.site.add(text, { days: 200 - this.serial });
    this.facts.add(`F${this.serial}`);
  }

  async runJobs() {
    this.snapshots.push(await this.takeSnapshot());
    const { code, stderr } = await this.runCommand(['maintenance', '--job', 'all', '--full-sweep']);
    // A forget can leave so few rows that a later deletion is a mass disappearance.
    if (code !== 0) expect([code, stderr]).toEqual([3, expect.stringMatching(/disappeared/)]);
  }

  async forget({ index, fault }) {
    const fact = [...this.facts][index % this.facts.size];
    if (!fact) return;
    // "F1" would match "F12" too.
    if ([...this.facts].some((other) => other !== fact && other.startsWith(fact))) return;
    const command = ['forget', '--matching', fact, '--hard', '--yes'];
    const { stderr: prompt } = await this.runCommand(command.slice(0, -1));
    const liveLines = (await this.site.json(['export'])).memories.flatMap(({ content }) => content.split('\n'));
    const isInCurrentPart = liveLines.some((line) => !line.startsWith('Earlier') && listFacts(line).includes(fact));
    const retired = (await this.site.json(['list', '--retired', '--limit', '999'])).memories;
    const hasRetiredSource = retired.some(({ content }) => listFacts(content).join() === fact);
    // A memory whose own text matches goes whole, and the person has agreed to lose what the prompt shows.
    if (isInCurrentPart && !hasRetiredSource) for (const shown of listFacts(prompt)) this.facts.delete(shown);

    if (fault === 'HTTP 401') {
      this.site.provider.intercept = () => ({ status: 401 });
      await this.runCommand(command);
      this.site.provider.intercept = undefined;
    } else await failAfterStatements(fault, () => this.runCommand(command));
    await this.site.inMirror(
      `update mirror.cems_runs set finished_at = now(), status = 'failed' where finished_at is null`,
    );
    const { code, stderr } = await this.runCommand(command);

    expect(code, stderr).toBe(0);
    expect([
      (await this.site.texts()).filter((text) => text.includes(fact)),
      await this.site.tablesHolding(` ${fact}`),
    ]).toEqual([[], []]);
    this.facts.delete(fact);
    this.forgottenFacts.add(fact);
    this.snapshots = [];
  }

  emptyAndRestore({ index, runsJobs }) {
    return this.visit(undefined, index, runsJobs);
  }

  /** A table's other state is a restored backup, after which rows that the backup lacks count as deleted. */
  switchAndReturn({ index, runsJobs }) {
    return this.visit(this.snapshots[index % this.snapshots.length], index, runsJobs && this.isFile);
  }

  async visit(snapshot, index, runsJobs) {
    const current = await this.takeSnapshot();
    const exportAll = async () =>
      (await this.site.json(['export', '--with-retired'])).memories.map(({ content }) => content);
    const before = await exportAll();
    await this.loadSnapshot(snapshot);
    await this.runCommand(
      runsJobs ? ['maintenance', '--job', 'reindex'] : READ_ONLY_COMMANDS[index % READ_ONLY_COMMANDS.length],
    );
    await this.loadSnapshot(current);
    expect(await exportAll()).toEqual(expect.arrayContaining(before));
  }

  async undo({ index }) {
    const runs = (await this.site.json(['runs'])).runs.filter(
      ({ job, changes }) => changes > 0 && ['consolidation', 'reconcile'].includes(job),
    );
    if (runs.length > 0) await this.runCommand(['undo', runs[index % runs.length].id]);
  }

  async passDays({ days }) {
    await this.site.json(['status']);
    await this.site.passDays(days);
  }

  async checkFacts() {
    const { memories } = await this.site.json(['export', '--with-retired']);
    const keptFacts = new Set(memories.flatMap(({ content }) => listFacts(content)));
    expect([...this.facts].filter((fact) => !keptFacts.has(fact))).toEqual([]);
    expect([...this.forgottenFacts].filter((fact) => keptFacts.has(fact))).toEqual([]);
    // Only an outdated state may have left the source.
    const liveFacts = new Set((await this.site.texts()).flatMap(listFacts));
    const details = memories.flatMap(({ content }) => (content.includes('covers') ? listFacts(content) : []));
    expect(details.filter((fact) => this.facts.has(fact) && !liveFacts.has(fact))).toEqual([]);
  }
}

describeSites('random histories', [mem0(true), markdownFile], (site) => {
  test('lose no fact that nobody deleted', { timeout: 240_000 * EFFORT }, () =>
    fc.assert(
      fc.asyncProperty(fc.array(anyStep, { minLength: 25, maxLength: 25 }), async (steps) => {
        await site.start();
        site.provider.judge = judgeFacts;
        const history = new SourceHistory(site);
        for (const step of steps) {
          await history[step.name](step);
          await history.checkFacts();
        }
      }),
      { examples: [[EXAMPLE]], numRuns: 1 + 2 * EFFORT, endOnFailure: true },
    ),
  );
});
