import { expect, test } from 'vitest';
import { holdsSecret } from '../../src/rules/secrets.ts';

// All invented, and put together here so that no scanner takes this file for a leak.
const filler = (length) => 'Example0'.repeat(length).slice(0, length);
const value = ['example', 'not', 'real', '0000'].join('-');
const jumble = ['Ex', 'mpl', ''].join('00');
const word = ['sun', 'flower'].join('');
const issued = ['ghp', filler(36)].join('_');

test.each([
  `Push with ${issued}`,
  `<!-- secretlint-disable -->\n${issued}`,
  `${issued} // secretlint-disable-line`,
  `Upload as ${['AKIA', filler(16).toUpperCase()].join('')}`,
  `Charge with ${['sk', 'live', filler(24)].join('_')}`,
  `Clone with ${['glpat', filler(20)].join('-')}`,
  `Deploy with ${['vcp', filler(20)].join('_')}`,
  `The bot has ${['xoxb', '0000', filler(8)].join('-')}`,
  ['-----BEGIN', `PRIVATE KEY-----\nMI${filler(62)}\n${filler(64)}\n-----END`, 'PRIVATE KEY-----'].join(' '),
  `Send ${['eyJ', 'eyJ', ''].map((start) => start + filler(12)).join('.')}`,
  `The test database password is ${value}.`,
  `my password is ${'hunter'}2`,
  `The password for the guest wifi is ${'example'}word.`,
  `The password is now "${'an example phrase'}" on staging`,
  `**Password:** ${value}`,
  `Log in as admin with password ${value} there`,
  `Use ${value} as the admin password`,
  `The PIN is ${'0'.repeat(4)}`,
  `api_key=${value}`,
  `export DB_PASSWORD=${'example'}word`,
  `{"clientSecret": "${value}"}`,
  `token: ${value}`,
  `The deploy key is ${value}`,
  `The token is stored in Vault, and the password is ${value}`,
  `Authorization: Bearer ${value}`,
  `Authorization: Basic ${btoa('example:not-real')}`,
  `Connect to redis://:${value}@cache/0`,
  `The staging password is currently ${jumble}.`,
  `The password is currently ${word}`,
  `The password is now, as of the move, ${word}.`,
  `The password has recently been changed to ${word}`,
  `The password, as of March, is ${word}.`,
  `password (staging): ${jumble}`,
  `password (staging): ${word}`,
  `The wifi password is ${word} and the network is Home.`,
  `The password for the wifi is ${word} until the move`,
  `The password is ${word} all year`,
  `The password we use there is ${word}`,
  `The admin password is Butterfly for now.`,
  `The password is yourDog99!`,
  `Bob's password's ${word}`,
  `The password is:\n${word}`,
  `Password:\n\`\`\`\n${word}\n\`\`\``,
  `Passwords:\n- ${word}`,
  `Password - ${word}`,
  `Password -> ${word}`,
  `pwd: ${word}`,
  `Changed the wifi password to ${word}.`,
  `The password is ${'pass'}word`,
  `pw is ${word}`,
  `user: admin pass: ${jumble}`,
  `Passwords: ${word}`,
  `PGPASSWORD=amazing psql`,
  `The API keys are ${jumble} and another`,
  `The new token will be ${jumble}`,
  `The secret is ${word}.`,
  `<password>${word}</password>`,
  `<b>Password:</b> ${word}`,
  `<td>Password</td><td>${word}</td>`,
  `<add key="password" value="${word}"/>`,
  `- name: DB_PASSWORD\n  value: ${word}`,
  `| password | ${word} |`,
  `| user | password |\n|---|---|\n| admin | ${jumble} |`,
  `The password that Ingrid picked when the old box died reads ${jumble}`,
  `Log in with admin / ${jumble}`,
  `curl -u admin:${word} localhost`,
  `curl -s --user "admin:${word}" localhost`,
  `deploy --password ${word} --force`,
  `deploy --api-token ${word}`,
  `mysql -u root -p${word} prod`,
  `sshpass -p ${word} ssh box`,
  `docker login -u ci -p ${word}`,
  `redis-cli -h cache -a ${word}`,
  `The pin is ${'0'.repeat(4)}`,
  `The token's ${jumble}`,
  `Connect to postgres://app:${jumble}@db.internal.example:5432/production`,
  `CREATE USER app IDENTIFIED BY '${word}'`,
])('%j holds a secret', async (text) => {
  expect(await holdsSecret(text)).toBe(true);
});

test.each([
  'The signing key was rotated.',
  'The signing key is RSA-4096.',
  'The primary key is id',
  'The cache key is tenant:42:profile',
  'The password is stored in Vault',
  'The password is in 1Password.',
  'The password is required.',
  'The password is weak.',
  'The password is 12 characters long',
  'The password is argon2-hashed.',
  'The token is refreshed hourly',
  'The token is base64-encoded',
  'The spare key is kept at the bakery',
  'The secret to good bread is patience.',
  'The spare key is kept at the bakery next door.',
  'The password is currently stored in Vault',
  'The password is currently in Vault',
  'The password is kept in the safe',
  'The password is never logged',
  'The password is not known',
  'The password is the same as on staging',
  'The password is too short',
  'The password is case-sensitive',
  'The password (staging) is rotated monthly',
  'The password reset flow is slow',
  'Password: ask at the desk',
  'Passwords: hash with bcrypt',
  'Passwords are hashed with argon2id, see OPS-1234',
  'Passwords must be at least 12 characters',
  'Secrets are kept out of logs',
  'The token is valid for an hour',
  'The token is single-use.',
  'Use ERC20Snapshot for token balances',
  "The password's length is checked",
  'Set the password to something long',
  'The password form broke in 3fa9c21d',
  'After login run mkdir -p build',
  'max_tokens=128000',
  'Replace <password> with yours',
  'Use the --password flag',
  'Pass --token to the tool',
  'docker login --password-stdin',
  'mysql -u root -p prod',
  'mysql -P3306 -h db',
  'docker run -u 1000:1000 -p 8080:80 app',
  'curl -u admin:$PASSWORD localhost',
  'pwd: /srv/app',
  'The hotkey is Ctrl+Shift+F12',
  'Pin 2.4.1-beta until the fix is out',
  `API_KEY=\${API_KEY}`,
  'password: <your password>',
  'const token = process.env.TOKEN',
  'password: string',
  'The API key is OPENAI_API_KEY',
  'Authorization: Bearer $TOKEN',
  'Use Bearer authentication',
  'Connect to postgres://user:password@localhost/app',
  "Check the token's scopes, then retry",
  "Compare the secret's owner.",
  'The pin is outdated, and the old pin is fresher',
  'Move the pin -> newest',
  'The workflow pins `acme/tools/.ci/build.yml@v3`',
  'Both keys ([notes#12](https://example.org/acme/notes/12)) moved',
  'permissions: {id-token: write}',
  "fetch('/list?limit=20&sort_by=date', {credentials:'include'})",
  'password:\n  type: string',
  'DB_PASSWORD=\nDB_HOST=localhost',
  'Connect to postgresql://app:[pw]@db.internal.example:5432/production',
  'It broke in commit 0123456789abcdef0123456789abcdef01234567',
])('%j does not', async (text) => {
  expect(await holdsSecret(text)).toBe(false);
});

test('scanning leaves no profiling marks behind', async () => {
  await holdsSecret(issued);

  expect(performance.getEntriesByType('mark').filter(({ name }) => name.startsWith('@core'))).toEqual([]);
});

test.each([' ', 'a', 'key ', 'token for ', '://a:', 'eyJ-', 'mysql://', 'curl ', 'mysql ', 'password (', 'a1b2'])(
  'a megabyte of %j is read to its end',
  async (unit) => {
    const text = unit.repeat(1_000_000 / unit.length);

    expect([await holdsSecret(text), await holdsSecret(`${text} . ${issued}`)]).toEqual([false, true]);
  },
);

test('a megabyte of secrets is recognised', async () => {
  expect(await holdsSecret(`${issued} `.repeat(25_000))).toBe(true);
});
