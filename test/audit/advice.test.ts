import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { mem0 } from '../sources/applications.ts';
import { describeSites } from '../sources/site.ts';

const generateTexts = (format) => Array.from({ length: 12 }, (_, index) => format(index + 20));

/** Returns the arguments of each advised command, as a shell parses them. */
const parseAdvice = (stdout) =>
  Array.from(stdout.matchAll(/^ +cems (.*)/gm), ([, words]) =>
    execFileSync('sh', ['-c', `printf '%s\\0' ${words}`], { encoding: 'utf8' })
      .split('\0')
      .slice(0, -1),
  );

describeSites('advice', [mem0(true)], (site) => {
  const getAdvice = async (...options) => parseAdvice((await site.cems(['audit', ...options])).stdout);
  const getForgetAdvice = async (...options) => (await getAdvice(...options)).find(([command]) => command === 'forget');

  test('twelve users with one template are no group', async () => {
    for (const [index, text] of generateTexts((age) => `User is ${age} years old`).entries())
      await site.add(text, { owner: `user${index}` });

    expect((await site.json(['audit'])).families).toEqual([]);
    expect(await getAdvice()).toEqual([]);
  });

  test("removes one user's group and nothing else, whatever the shell would make of its words", async () => {
    const owner = "o'neil $USER";
    await site.addAll(
      generateTexts((count) => `Heartbeat saw ${count} "jobs" in $HOME's queue`),
      { owner },
    );
    const unrelated = [
      await site.add(`Keeps "jobs" in $HOME's queue short`, { owner }),
      await site.add('Heartbeat saw 1 owl'),
    ];

    const args = await getForgetAdvice();
    await site.json([...args, '--yes']);

    expect(args).toEqual(['forget', '--matching', 'Heartbeat saw', '--user', owner]);
    expect(await site.texts()).toEqual(unrelated.map(({ text }) => text).sort());
  });

  test.each(['live', 'retired', 'skipped'])('names ids if a %s row outside the group has its words', async (state) => {
    const members = await site.addAll(generateTexts((count) => `Checks passed: ${count}`));
    const other = await site.add('Checks passed: tell Bob', { extra: state === 'skipped' ? { role: 'user' } : {} });
    if (state === 'retired') await site.json(['forget', other.id]);

    expect(await getForgetAdvice()).toEqual([
      'forget',
      ...members.slice(0, 2).map(({ id }) => id.slice(0, 8)),
      '--user',
      'ada',
    ]);
  });

  test('is scoped to one user and to the settings file, and never has --hard', async () => {
    await site.add('The password is sunflower', { owner: 'ada' });
    await site.addAll(['The token is marigold77', 'The token is marigold77', 'Use ta\u200Bbs'], { owner: 'bob' });
    writeFileSync(join(site.directory, 'my env'), '');

    const advice = await getAdvice('--config', 'my env');
    expect(advice.map(([command]) => command)).toEqual(['maintenance', 'forget']);
    for (const args of advice) expect(args.slice(-4)).toEqual(['--user', 'bob', '--config', 'my env']);
    expect(advice.flat()).not.toContain('--hard');
    const { findings, secrets } = await site.json(['audit']);
    expect(findings).toMatchObject([
      ...secrets.map((id) => ({ rule: 'secret', ids: [id] })),
      { rule: 'hidden-characters' },
    ]);

    await site.json(advice[1]);
    expect(await site.texts()).toEqual(['The password is sunflower', 'Use ta\u200Bbs']);
  });

  test('is not printed for a user name that the report must escape', async () => {
    await site.add('The password is sunflower', { owner: 'ada\nrm x' });

    expect(await getAdvice()).toEqual([]);
    expect((await site.json(['audit'])).advice.secrets.user).toBe('ada\nrm x');
  });
});
