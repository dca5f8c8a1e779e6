import { expect, test } from 'vitest';
import { isDecoy } from '../support/decoys.ts';
import { CONFLICT, COPIES, COVERED, covered, MERGED, PARAPHRASES, paraphrases } from '../support/examples.ts';
import { onTask, runnerOf, said } from '../support/jobs.ts';
import { addNotes, addObservations } from '../support/notes.ts';
import { answerTask } from '../support/simulated-provider.ts';
import { describeStores } from '../support/world.ts';

const ONE_AT_A_TIME = { CEMS_LLM_CONCURRENCY: '1' };

describeStores('the second question', (world) => {
  const approveAll = (request) => ({ content: answerTask({ ...world.provider, credulous: true }, request) });
  const json = async (args, env?) => JSON.parse((await world.cems([...args, '--json'], { env })).stdout);

  async function loseTrust() {
    await world.pairs(8, covered, 0.9);
    world.provider.credulous = true;
    const report = await world.consolidate({ env: ONE_AT_A_TIME });
    world.provider.credulous = false;
    return report;
  }

  test('shows a text with its sources, among decoys, and no verdict', async () => {
    await world.pair(...PARAPHRASES, 0.9);

    await world.consolidate();

    const [{ input }] = world.asked('check_claims');
    const date = expect.stringMatching(/^\d{4}-\d\d-\d\d$/);
    expect(input.claims.map(({ id }) => id)).toEqual([1, 2, 3]);
    expect(world.claims()).toEqual([
      {
        id: expect.any(Number),
        kind: 'restates',
        text: MERGED,
        date,
        sources: PARAPHRASES.map((text, index) => ({ id: index + 1, text, date })),
      },
    ]);
    for (const claim of input.claims) expect(Object.keys(claim)).toEqual(Object.keys(world.claims()[0]));
  });

  test('goes to CEMS_CHECK_MODEL, and nothing else does', async () => {
    await world.pair(...PARAPHRASES, 0.9);

    await world.consolidate({ env: { CEMS_CHECK_MODEL: 'stern' } });

    expect(world.asked().map(({ body }) => body.model)).toEqual(['gpt-6-luna', 'gpt-6-luna', 'stern']);
    expect(await world.texts()).toEqual([MERGED]);
  });

  test('an objection earns one repair, which is told of it', async () => {
    await world.pair(...PARAPHRASES, 0.9);
    world.provider.merge = () =>
      world.asked('merge_memories').length === 1 ? `${MERGED.slice(0, -1)} mostly.` : MERGED;

    await world.consolidate();

    expect(world.asked('merge_memories')[1].input.groups[0].must_not_add).toEqual(['No source says "mostly".']);
    expect(await world.texts()).toEqual([MERGED]);
  });

  test.each([
    ['is down', () => ({ status: 400 })],
    ['answers in prose', () => ({ content: 'All fine.' })],
    [
      'leaves out the decoys',
      ({ input }) => ({
        content: {
          findings: input.claims
            .filter((claim) => !isDecoy(claim))
            .map(({ id }) => ({ id, flaw: '', sound: true, holds_for: [1, 2] })),
        },
      }),
    ],
    ['approves a decoy', (request) => approveAll(request)],
  ])('if it %s, nothing is replaced until a later run', async (_, reply) => {
    await world.pair(...COVERED, 0.9);
    onTask(world, 'check_claims', reply);

    expect(await world.consolidate()).toMatchObject({ exit_code: 3, results: { left_undone: 1 } });
    expect(await world.texts()).toEqual(COVERED);

    world.heal();
    expect(await world.consolidate()).toMatchObject({ exit_code: 0, usage: { chat_calls: 1 } });
    expect(await world.texts()).toEqual([COVERED[1]]);
  });

  test('a void request is asked once more, in halves that have decoys of their own', async () => {
    await world.pairs(8, covered, 0.9);
    onTask(world, 'check_claims', (request) =>
      world.asked('check_claims').length === 1 ? approveAll(request) : undefined,
    );

    const report = await world.consolidate({ env: ONE_AT_A_TIME });

    expect(world.asked('check_claims').map(({ input }) => input.claims.length)).toEqual([10, 6, 6]);
    expect(report).toMatchObject({ exit_code: 0, results: { duplicates_merged: 8 } });
  });

  test('after three void requests copies merge, conflicts are recorded, and the rest waits unpaid', async () => {
    const lost = await loseTrust();

    expect(lost).toMatchObject({ exit_code: 3, results: { duplicates_merged: 0, waiting_for_trust: 8 } });
    expect(said(lost)).toMatch(/no longer trusted.*CEMS_CHECK_MODEL/);
    expect(world.asked('check_claims')).toHaveLength(3);

    world.heal();
    for (const texts of [COPIES, CONFLICT, PARAPHRASES]) await world.pair(...texts, 0.99);
    await addObservations(world, 10);
    await addNotes(world, 3, { days: 100, from: 50 });
    const later = await runnerOf(world, 'all')({ env: ONE_AT_A_TIME });

    expect(later).toMatchObject({
      exit_code: 0,
      results: { consolidation: { duplicates_merged: 1, conflicts_found: 1 } },
    });
    expect(world.asked().map(({ task }) => task)).toEqual(['judge_pairs']);
    expect(await json(['status'])).toMatchObject({
      healthy: false,
      distrusted: [{ user: 'ada', model: 'gpt-6-luna' }],
    });
    expect((await world.cems(['status'])).stdout).toMatch(/Distrusted +gpt-6-luna for ada/);
  });

  test('void requests add up over runs, and for one user only', async () => {
    await world.pair(...COVERED, 0.9);
    world.provider.credulous = true;
    await world.consolidate();
    expect(said(await world.consolidate())).toMatch(/no longer trusted/);
    world.provider.credulous = false;
    await world.pairs(2, paraphrases, 0.9, { user: 'ben' });

    expect((await world.consolidate()).results.duplicates_merged).toBe(2);
  });

  test.each([
    ['after 30 days', () => world.passDays(31), {}],
    ['with another model', () => {}, { CEMS_CHECK_MODEL: 'stern' }],
    ['when doctor passes it', () => world.cems(['doctor']), {}],
  ])('trust returns %s', async (_, act, env) => {
    await loseTrust();
    await act();

    expect(await world.consolidate({ env })).toMatchObject({ exit_code: 0, results: { duplicates_merged: 8 } });
    expect((await json(['status'], env)).distrusted).toEqual([]);
  });

  test('doctor scores a model that approves everything, and leaves it distrusted', async () => {
    await loseTrust();
    world.provider.credulous = true;

    const { healthy, findings } = await json(['doctor']);

    expect(healthy).toBe(false);
    expect(findings).toContainEqual(
      expect.objectContaining({ status: 'problem', detail: expect.stringMatching(/refused 0 of \d+ false/) }),
    );
    expect((await json(['status'])).distrusted).toHaveLength(1);
  });

  test.each([
    ['floor', 'The label printer needs firmware 4.3 for barcodes and after resets.', 'it invents "4.3"'],
    ['second question', 'The label printer needs firmware 4.2.', 'it does not say all of'],
  ])(
    'a dry run, history and review say that the %s refused, and why, and the report does not',
    async (gate, text, why) => {
      const [memory] = await world.pair(...PARAPHRASES, 0.9);
      world.provider.merge = () => text;
      const shown = async (...args) => (await world.cems(args)).stdout.replace(/\s+/g, ' ');

      const dry = await shown('maintenance', '--job', 'consolidation', '--dry-run');
      const report = await world.consolidate();

      for (const output of [dry, await shown('history', memory.id)]) {
        expect(output).toContain(`by the ${gate}: ${why}`);
        expect(output).toContain(text);
      }
      expect((await json(['review'])).questions[0].explanation).toContain(
        `the ${gate} refused the model's merge: ${why}`,
      );
      expect(said(report)).toContain(gate);
      expect(JSON.stringify(report)).not.toMatch(/printer|4\.3"/);
    },
  );

  test('a merge that a model writes for a person passes it too', async () => {
    await world.pair(...CONFLICT, 0.9);
    await world.consolidate();
    world.provider.credulous = true;
    const [{ id }] = await world.conflicts();

    const { code } = await world.cems(['resolve', id, 'merge']);

    expect(code).not.toBe(0);
    expect(await world.texts()).toEqual(CONFLICT);
  });

  test('a memory with a secret reaches no model, by a job or by hand, though its copy merges', async () => {
    const secret = 'The staging password is example-not-real-0000';
    const [first] = await world.pair(secret, `${secret} for now.`, 0.9);
    await world.add(`${secret}.`, { near: first, cosine: 0.995 });
    await addObservations(world, 10, { text: (n) => (n === 1 ? `Noted: ${secret}` : `Valve V${n} was serviced.`) });

    const report = await runnerOf(world, 'all')();
    const [{ id }] = (await json(['review'])).questions;
    const byHand = await world.cems(['resolve', id, 'merge']);

    expect(report.results).toMatchObject({
      consolidation: { duplicates_merged: 1, secrets_withheld: 2 },
      reflect: { observations_removed: 8, secrets_withheld: 1 },
    });
    expect(byHand.stderr).toMatch(/secret/);
    expect(JSON.stringify(world.asked().map(({ body }) => body))).not.toContain('example-not-real');
    expect((await world.texts()).filter((text) => text.includes(secret))).toHaveLength(3);
  });
});
