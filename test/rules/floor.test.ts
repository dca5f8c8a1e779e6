import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { addsCodeFence, hasEveryWord, inventedIn, isShorterThan, missingFrom } from '../../src/rules/floor.ts';
import { anyText, forAll, words } from '../support/arbitraries.ts';

test.each([
  ['an added detail', 'Builds run on Jenkins.', 'Builds run on Jenkins every night.'],
  ['another order', 'After lunch, the crew sweeps bay 4.', 'The crew sweeps bay 4 after lunch.'],
  ['other endings', 'The script deletes stale branches.', 'Stale branches are deleted by the script.'],
  ['a contraction', "Don't reuse filters.", 'Do not reuse filters.'],
  ['another negation', 'Do not reuse filters.', 'Never reuse filters.'],
  ['a unit written apart', 'Files stop at 30MB.', 'Files stop at 30 MB.'],
  ['a reordered list', 'We stock bolts and nuts.', 'We stock nuts and bolts.'],
  ['Chinese with an added detail', '每天备份数据库', '每天备份数据库，并且检查日志'],
  ['a plural', 'Block unknown IPs.', 'Block each unknown IP.'],
  ['another joiner', 'Wrap it in try/catch.', 'Wrap it in try-catch.'],
  ['another joiner for code', 'Wrap it in `try/catch`.', 'Wrap it in try-catch.'],
  ['digits for words', 'Retry three times, up to twenty-five jobs.', 'Retry 3 times, up to 25 jobs.'],
  ['hundreds in digits', 'Keep two hundred rows, or 1,000.', 'Keep 200 rows, or a thousand.'],
  ['an ordinal in words', 'Use the 2nd bay and the 3rd gate.', 'Use the second bay and the third gate.'],
  ['a unit spelt out', 'Wait 30s, at 80% load, for $5.', 'Wait 30 seconds, at 80 percent load, for 5 dollars.'],
  ['a unit as an adjective', 'There is a 10-minute limit.', 'The limit is 10 minutes.'],
  ['a range in words', 'Allow 5-10 retries.', 'Allow 5 to 10 retries.'],
  ['a clock time', 'Open at 9:00 a.m. sharp.', 'Open at 9am sharp.'],
  ['a date in ISO form', 'It shipped on January 20th, 2026.', 'It shipped on 2026-01-20.'],
  ['a version', 'Pin it to v2.4.1.', 'Pin it to version 2.4.1.'],
  ['a sign in words', 'Alert when load > 3.', 'Alert when load is above 3.'],
  ['bare code', 'Call `flush()` and `git add -p`.', 'Call flush and git add -p.'],
  ['other quotes', 'Mark it “use client”.', 'Mark it `use client`.'],
  ['a name in a compound', 'The queue is Redis-backed.', 'Redis backs the queue.'],
  ['a possessive', "Use Ingrid's bench.", 'Use the bench of Ingrid.'],
  ['initials', 'Ship to the U.S. only.', 'Ship to the US only.'],
  ['no heading', '## Error Handling Basics\nLog each failure.', 'Log each failure.'],
  ['no label', '- **Failure Reporting**: Record each failure.', 'Log each failure.'],
  ['no label with its colon', '**Failure Reporting:** Record each failure.', 'Log each failure.'],
  ['no list numbers', '1. Rinse it.\n2. Dry it.', 'Rinse it, then dry it.'],
  ['no stress', 'You MUST rinse it.', 'Rinse it.'],
  ['another opening word', 'Utilize the spare kiln.', 'Use the spare kiln.'],
  ['"avoid" for a negation', 'Do not use enums.', 'Avoid enums.'],
  ['"instead of" for a negation', 'Use maps, not enums.', 'Use maps instead of enums.'],
  ['a negation in the passive', 'Never commit secrets.', 'Secrets must not be committed.'],
  ['a negation after its subject', 'No retries.', 'Retries are not allowed.'],
  ['a negation of a list', 'Never use eval. Never use var.', 'Never use var, or eval.'],
  ['no "not only"', 'It is not only fast but also small.', 'It is fast and small.'],
])('a text with %s passes for the memory', (_, memory, text) => {
  expect([...missingFrom(text, memory), ...inventedIn(text, [memory])]).toEqual([]);
});

test.each([
  ['Avoid classes.', 'Minimize classes.'],
  ['Deploy unless it rains.', 'Deploy if it is dry.'],
  ['Merge without review.', 'Merge unreviewed.'],
  ['The gateway calls the ledger.', 'The ledger calls the gateway.'],
  ['Run the linter before committing.', 'Run the linter after committing.'],
])('the ordinary words of %j are left to the second question', (memory, text) => {
  expect(missingFrom(text, memory)).toEqual([]);
});

test.each([
  ['a number', 'Retry the upload 3 times.', 'Retry the upload several times.', '3'],
  ['a number inside a longer one', 'The proxy listens on port 80.', 'The proxy listens on port 8080.', '80'],
  ['a version', 'Pin the driver to 2.4.1 for now.', 'Pin the driver to 2.4 for now.', '2.4.1'],
  ['a unit', 'Sessions last 30 minutes.', 'Sessions last 30 seconds.', 'minutes'],
  ['an identifier', 'Call flush_cache before exit.', 'Call flush before exit.', 'flush_cache'],
  ['a flag', 'Always push with --no-verify set.', 'Always push with --verify set.', '--no-verify'],
  ['a path', 'Keys are kept in /etc/app/keys.', 'Keys are kept in /etc/app.', '/etc/app/keys'],
  [
    'a URL',
    'Docs are at https://example.com/v2 now.',
    'Docs are at https://example.com/v3 now.',
    'https://example.com/v2',
  ],
  ['quoted text', 'The banner reads "back soon".', 'The banner reads "soon back".', 'back soon'],
  ['a name', 'Refunds are approved by Ingrid.', 'Refunds are approved.', 'Ingrid'],
  ['a name after a label', 'Owner: Ingrid', 'Owner: Oskar', 'Ingrid'],
  ['a name after a title', 'Ask Dr. Berg about it.', 'Ask Dr. Lund about it.', 'Berg'],
  ['a name in a heading', '## Moving the queue to Redis', '## Moving the queue', 'Redis'],
  ['an opening name', 'PostgreSQL holds the ledger.', 'A database holds the ledger.', 'PostgreSQL'],
  ['a name in a bold rule', '**Never use Redis**', 'Never use a cache.', 'Redis'],
  ['a country', 'Send it to the US.', 'Send it to us.', 'US'],
  ['a protocol', 'Serve it over HTTP.', 'Serve it over HTTPS.', 'HTTP'],
  ['a package', 'Use `lodash`', 'Use `lodash-es`', 'lodash'],
  ['a longer package', 'Use `lodash-es`', 'Use `lodash`', 'lodash-es'],
  ['a package inside a bare one', 'Use `lodash`', 'Use lodash-es', 'lodash'],
  ['the case of code', 'Import `User` here.', 'Import `user` here.', 'User'],
  ['an operator in code', 'Return `a + b`.', 'Return `a - b`.', 'a + b'],
  ['a line of a fence', 'Run:\n```sh\nmake clean\n```', 'Run:\n```sh\nmake all\n```', 'make clean'],
  ['a short path', 'Put it in src/utils.', 'Put it in src/lib.', 'src/utils'],
  ['a number in words', 'Retry three times.', 'Retry five times.', 'three'],
  ['a "one"', 'Keep one replica.', 'Keep two replicas.', 'one'],
  ['a minus in Chinese', '温度-5度', '温度5度', '-5'],
  ['the case of a variable', 'Set api_url first.', 'Set API_URL first.', 'api_url'],
  ['a decimal comma', 'Add 1,5 litres.', 'Add 15 litres.', '1,5'],
  ['a power', 'Allow 10² rows.', 'Allow 102 rows.', '10^2'],
  ['a minus', 'Store it at -5.', 'Store it at 5.', '-5'],
  ['a plain number to a minus', 'Store it at 5.', 'Store it at −5.', '5'],
  ['a comparison', 'Alert when load < 3.', 'Alert when load > 3.', '<'],
  ['a currency', 'It costs €5.', 'It costs $5.', '€'],
  ['bits for bytes', 'Allow 5 MB.', 'Allow 5 Mb.', 'MB'],
  ['a day', 'It shipped on 3 May, with 4 fixes.', 'It shipped on 4 May, with 3 fixes.', '3 May'],
  ['a month', 'March is the deadline.', 'April is the deadline.', 'March'],
  ['a weekday', 'Fridays are quiet.', 'Mondays are quiet.', 'Fridays'],
  ['an emoji', 'Release status ✅', 'Release status ❌', '✅'],
  ['signs alone', ':-)', 'Fine :-(', ':-)'],
  ['a language to a longer one', 'C is used in the core.', 'C++ is used in the core.', 'C'],
  ['a language', 'The core is written in C++ today.', 'The core is written in C today.', 'C++'],
])('a text that loses %s is refused, and the loss is named', (_, memory, text, lost) => {
  expect(missingFrom(text, memory)).toContain(lost);
});

test.each([
  ['drops a negation', 'Guests cannot export reports.', 'Guests can export reports.'],
  ['adds a negation', 'Guests can export reports.', 'Guests cannot export reports.'],
  ['moves a negation', 'Pick tabs, not spaces.', 'Pick spaces, not tabs.'],
  ['keeps a negation only elsewhere', 'Never skip backups.', 'Skip backups, but never skip lunch.'],
  ['drops a Chinese negation', '周末不可以重启服务器', '周末可以重启服务器'],
  ['drops a Japanese negation', '金曜日はデプロイしない', '金曜日はデプロイする'],
  ['drops a German negation', 'Gäste dürfen nicht drucken.', 'Gäste dürfen drucken.'],
  ['drops a "never"', 'Never run migrations against production', 'Run migrations against production'],
  ['drops a "never" beside a "without"', 'Never run migrations here.', 'Run migrations here without delay.'],
  ['drops a "never" beside a "not"', 'Never run migrations.', 'Execute migrations and do not wait.'],
  ['drops a "never" before a "not"', 'Never run migrations.', 'Run migrations that are not tested.'],
  ['drops a "never" in other words', 'Never deploy.', 'Ship it.'],
  [
    'drops one "never" of two',
    'Never restart on Friday. Never deploy on Friday.',
    'Restart on Friday. Never deploy on Friday.',
  ],
  ['drops the "never" of a twin', 'Never run jobs in bay 1.', 'Run jobs in bay 1. Never run jobs in bay 2.'],
  [
    'adds a "never" to a twin',
    'Run jobs in bay 1. Never run jobs in bay 2.',
    'Never run jobs in bay 1. Never run jobs in bay 2.',
  ],
  ['drops a "never" before "avoid"', 'Never avoid reviews.', 'Avoid reviews.'],
  ['drops a negation under another', 'Do not ship what is not tested.', 'Do not ship what is tested.'],
  ['drops a negation after "or"', 'Skip it if old or not signed.', 'Skip it if old or signed.'],
  ['drops a Russian negation', 'Не перезапускай сервер.', 'Перезапускай сервер.'],
  ['drops a French negation', 'Ne redémarrez pas le serveur.', 'Redémarrez le serveur.'],
  ['drops a Korean negation', '금요일에는 배포하지 않는다', '금요일에는 배포한다'],
  ['adds a Japanese negation', '金曜日はデプロイする', '金曜日はデプロイしない'],
  ['adds a negation and repeats the verb', 'Use tabs here.', 'Do not use tabs here; use spaces.'],
  ['adds an emphatic negation', 'A delay is likely.', 'A delay is not at all likely.'],
  ['adds a hesitant negation', 'It is...going to rain.', 'It is not...going to rain.'],
])('a text that %s is refused', (_, memory, text) => {
  expect(missingFrom(text, memory)).not.toEqual([]);
});

test.each([
  ['swaps roles', 'The gateway calls the ledger.', 'The ledger calls the gateway.'],
  [
    'swaps names of several words',
    'Ferries go from New Haven to Port Vila.',
    'Ferries go from Port Vila to New Haven.',
  ],
  ['swaps verbs', 'Ana retired in Lyon, where she died.', 'Ana died in Lyon, where she retired.'],
  ['moves an adjective', 'The spare key opens the red door at gate 4.', 'The red key opens the spare door at gate 4.'],
  ['swaps numbers', 'Use 2 workers and 8 threads.', 'Use 8 workers and 2 threads.'],
  ['puts an opposite in', 'Run the linter before committing.', 'Run the linter after committing.'],
  ['is about something else', 'Water the ferns daily.', 'Lock the shed at dusk.'],
  ['is empty', 'Water the ferns daily.', ''],
  ['turns a switch', 'Logging is on', 'Logging is off'],
  ['turns a small word', 'Users opt in', 'Users opt out'],
  ['changes the tense', 'The key will be rotated.', 'The key was rotated.'],
  ['changes a contracted tense', "We'll rotate it.", 'We rotate it.'],
  ['changes an opening name', 'Ingrid approves refunds.', 'Oskar approves refunds.'],
  ['turns a call and goes on', 'auth calls billing', 'billing calls auth, and auth calls out'],
  ['reorders steps', 'Run the linter, run the tests', 'Run the tests, run the linter'],
  ['turns a condition', 'After the backup, restart.', 'After the restart, backup.'],
  ['changes an operator', 'Return x - y', 'Return x + y'],
  ['changes a logical operator', 'Test a && b', 'Test a || b'],
  ['turns an arrow', 'auth -> billing', 'auth <- billing'],
  ['adds a refusal', 'Using enums', 'Avoid using enums'],
  ['adds a denying prefix', 'Use blocking reads', 'Use non-blocking reads'],
  ['adds "hardly"', 'It works', 'It hardly works'],
  ['swaps Chinese roles', '网关调用账本', '账本调用网关'],
])('a text that %s cannot stand for the memory word for word', (_, memory, text) => {
  expect(hasEveryWord(text, memory)).toBe(false);
});

test.each([
  ['Use pnpm for installs', 'For installs, use pnpm.'],
  ['For installs, use pnpm.', 'Use pnpm for installs'],
  ['Builds run on the farm.', 'Builds always run on a farm at night.'],
  ["Don't exceed 25MB", 'Do not exceed 25 MB.'],
  ['每天备份数据库', '每天备份数据库，并且检查日志'],
])('every word of %j is in %j', (memory, text) => {
  expect(hasEveryWord(text, memory)).toBe(true);
});

test.each([
  ['a number', 'Water the ferns 4 times daily.'],
  ['a name', 'Water the ferns daily with Oskar.'],
  ['a negation', 'Do not water the ferns daily.'],
  ['a refusal', "I can't help with this request."],
  ['a quotation', 'Water the ferns with `mist`.'],
  ['a date', 'Water the ferns daily from 2026-01-20.'],
  ['a translation', 'Gieße täglich die Farne.'],
])('%s that no source has is an invention', (_, rewrite) => {
  expect(inventedIn(rewrite, ['Water the ferns daily.', 'Ferns like shade.'])).not.toEqual([]);
});

test.each([
  ['2026-01-20', true],
  ['20 January 2026', true],
  ['January 20', true],
  ['Jan. 20th, 2026', true],
  ['16 March', true],
  ['2026-01-21', false],
  ['20 January 2025', false],
  ['20 March', false],
  ['February', false],
  ['day 20', false],
])('%s is a day on which a source was said: %s', (date, isKnown) => {
  const invented = inventedIn(`He moved on ${date}.`, ['He moved.'], ['2026-01-20', '2026-03-16']);

  expect(invented.length === 0).toBe(isKnown);
});

test.each([
  ['The kiln is hot and wet.', ['The kiln is hot.', 'The kiln is wet.'], true],
  ['The kiln is hot and the kiln is wet', ['The kiln is hot.', 'The kiln is wet.'], false],
  ['Kiln is hot;kiln is wet', ['The kiln is hot.', 'The kiln is wet.'], false],
  ['每天备份数据库和日志', ['每天备份数据库。', '每天备份日志。'], true],
  ['每天备份数据库每天备份日志', ['每天备份数据库。', '每天备份日志。'], false],
])('%j is shorter than %j: %s', (text, sources, isShorter) => {
  expect(isShorterThan(text, sources)).toBe(isShorter);
});

test('a code fence may be kept, but not added', () => {
  const fenced = 'Run:\n```\nmake\n```';

  expect(addsCodeFence(fenced, [fenced, 'Run make'])).toBe(false);
  expect(addsCodeFence(fenced, ['Run `make`'])).toBe(true);
  expect(addsCodeFence(`~~~\n${fenced}\n~~~`, [fenced])).toBe(true);
});

test('any text covers itself and invents nothing', () => {
  forAll(anyText, (text) => {
    expect([...missingFrom(text, text), ...inventedIn(text, [text])]).toEqual([]);
  });
});

test('two sentences, joined, are a faithful merge of both', () => {
  forAll(words, words, (first, second) => {
    const sources = [first, second].map((list) => `${list.join(' ')}.`);
    const joined = sources.join(' ');
    expect([...sources.flatMap((source) => missingFrom(joined, source)), ...inventedIn(joined, sources)]).toEqual([]);
  });
});

test('a changed number is both lost and invented, wherever it stands', () => {
  forAll(words, fc.nat(8), fc.nat(9999), (list, at, number) => {
    const [memory, rewrite] = [number, number + 1].map((value) => list.toSpliced(at, 0, value).join(' '));
    expect(missingFrom(rewrite, memory)).toContain(`${number}`);
    expect(inventedIn(rewrite, [memory])).toContain(`${number + 1}`);
  });
});

test('neither of two texts that differ by a "not" covers the other', () => {
  forAll(words, fc.nat(8), (list, at) => {
    const [plain, denied] = [list.join(' '), list.toSpliced(at, 0, 'not').join(' ')];
    expect(missingFrom(plain, denied)).not.toEqual([]);
    expect(missingFrom(denied, plain)).not.toEqual([]);
  });
});
