import { expect, test } from 'vitest';
import { contentHoldsSecret, labelHoldsSecret } from '../../src/rules/secret-labels.ts';
import { projectOf } from '../../src/sources/files/entries.ts';

const password = ['Ex', 'mpl', ''].join('00');

test.each([
  [['A replaced password takes effect only after the next restart.']],
  [['Rotate the password: #a1b2c3']],
  [['About the token:', 'Renewal']],
  [['For every deployment of this service, the old password is rotated by the scheduler']],
])('the project of %j holds no secret', async (context) => {
  expect(await labelHoldsSecret(projectOf(['MEMORY.md', ...context]))).toBe(false);
});

test.each([`project:shop password=${password}`, `MEMORY.md > The password is ${password} > Notes`])(
  'the label %j holds a secret',
  async (label) => expect(await labelHoldsSecret(label)).toBe(true),
);

test('an item holds a secret if its parent introduces it as one', async () => {
  expect(await contentHoldsSecret(password, 'MEMORY.md > Staging password:')).toBe(true);
  expect(await contentHoldsSecret(password, 'MEMORY.md > Build:')).toBe(false);
  expect(await contentHoldsSecret('Rotate it every month', 'MEMORY.md > Staging password:')).toBe(false);
  expect(await contentHoldsSecret('Use tabs', `MEMORY.md > The password is ${password}`)).toBe(false);
});
