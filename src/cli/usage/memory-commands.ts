import { type Command, Option } from 'commander';
import { commandGroup, limit, project, user, yes } from './common.ts';
import { notBlank, wholeNumber } from './option-parsers.ts';

export function addMemoryCommands(program: Command): void {
  const command = commandGroup(program, 'Bring memories in and out:');

  command('init', "create a store, or add cems's tables to another application's database");

  command('detach', "remove what cems added to another application's database").addOption(yes());
  command('import', 'bring memories in from a file')
    .argument('<file>', 'JSON Lines, JSON, CSV, TSV, Markdown or plain lines; - reads standard input', notBlank)
    .addOption(
      new Option('--format <format>', 'take each list item, or each line, for a memory').choices(['markdown', 'lines']),
    )
    .addOption(user('give every memory to this user'))
    .option('--dry-run', 'count what would be imported')
    .option('--skip-invalid', 'take the good records of a file that has bad ones');

  command('export', 'write memories as JSON Lines')
    .option('--out <file>', 'write to this file, not to standard output', notBlank)
    .addOption(user())
    .option('--with-retired', 'include retired memories');

  command('add', 'add one memory')
    .argument('<text>', 'what to remember', notBlank)
    .addOption(user('whose it is'))
    .option('--project <name>', 'its source_ref, such as project:acme/shop', notBlank)
    .option('--category <name>', 'its category (default: general)', notBlank)
    .option('--tags <list>', 'its tags, with commas between');

  command('list', 'list memories, newest first')
    .addOption(user())
    .addOption(project())
    .option('--category <name>', 'only this category', notBlank)
    .option('--retired', 'list the retired ones')
    .addOption(limit(50))
    .option('--offset <n>', 'skip this many', wholeNumber());

  command('search', 'find memories by meaning; hits count as shown')
    .argument('<query>', 'what to look for', notBlank)
    .addOption(user('whose memories to search'))
    .addOption(project())
    .option('--category <name>', 'only this category', notBlank)
    .addOption(limit(10));
}
