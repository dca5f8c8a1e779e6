import { expect, test } from 'vitest';
import { buildProgram } from '../../src/cli/program.ts';

const INTRO = `# Commands

This page is generated from \`cems --help\`; \`npx vitest run reference -u\` rewrites it. Results go to standard output,
progress and problems to standard error. An id may be shortened to a unique prefix.`;

function section(command) {
  let help = '';
  command
    .configureHelp({ helpWidth: 100 })
    .configureOutput({ writeOut: (text) => (help += text), getOutHasColors: () => false })
    .outputHelp();
  const own = command.parent ? help.replace(/^ +-h, --help.*\n/m, '').replace(/\nOptions:\n$/, '') : help;
  return `## ${command.parent ? 'cems ' : ''}${command.name()}\n\n\`\`\`text\n${own}\`\`\``;
}

test('docs/commands.md is what the command line says', () => {
  const program = buildProgram();

  const page = [INTRO, ...[program, ...program.commands].map(section)].join('\n\n');

  return expect(`${page}\n`).toMatchFileSnapshot('../../docs/commands.md');
});
