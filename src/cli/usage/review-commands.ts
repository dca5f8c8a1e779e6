import { type Command, Option } from 'commander';
import { QUESTION_KINDS, RESOLUTIONS } from '../../review/resolutions.ts';
import { commandGroup, limit, project, user, yes } from './common.ts';
import { notBlank, wholeNumber } from './option-parsers.ts';

const MEMORY_ID = "a memory's id, or the start of it";
const MEMORY_IDS = "memories' ids, or the start of each";
const kind = () => new Option('--kind <kind>', 'only this kind').choices(QUESTION_KINDS);

export function addReviewCommands(program: Command): void {
  const command = commandGroup(program, 'Review and overrule:');

  command('undo', "take back a run's changes, or one change")
    .argument('<run>', "a run's or change's id, or the start of it")
    .option('--retry', 'let later runs decide afresh and pay for new answers; also after an undo');

  command('history', 'show what went into a memory, and what became of it').argument('<id>', MEMORY_ID);

  command('conflicts', 'show memories that contradict each other')
    .addOption(new Option('--status <status>', 'which ones').choices(['open', 'resolved', 'dismissed']).default('open'))
    .addOption(user())
    .addOption(project())
    .addOption(limit(50));

  command('resolve', 'decide one conflict or similar pair, or all of them')
    .usage('<id | --all> <resolution> [options]')
    .argument('[id]', "a conflict's or pair's id, or the start of it")
    .argument('[resolution]', RESOLUTIONS.join(', '))
    .option('--all', 'all open conflicts; similar pairs too with dismiss or --kind pair')
    .option('--text <text>', 'your own wording for a merge, which no gate checks', notBlank)
    .addOption(user())
    .addOption(project())
    .addOption(kind())
    .addOption(yes());
  command('review', 'decide conflicts and similar pairs, one key each')
    .addOption(user())
    .addOption(project())
    .addOption(kind());
  command('edit', 'give a memory another text')
    .argument('<id>', MEMORY_ID)
    .requiredOption('--text <text>', 'the new text', notBlank);
  command('forget', 'erase memories, and take back what was derived from them')
    .argument('[ids...]', MEMORY_IDS)
    .option('--matching <text>', 'those that hold exactly this text, case included, retired ones too', notBlank)
    .addOption(user())
    .addOption(project())
    .option('--hard', 'destroy them for good, with every copy of their words')
    .addOption(yes());
  command('restore', 'bring retired memories back').argument('<ids...>', MEMORY_IDS);

  command('pin', 'protect memories from being rewritten or retired').argument('<ids...>', MEMORY_IDS);

  command('unpin', 'lift that protection').argument('<ids...>', MEMORY_IDS);

  command('purge', 'destroy what is left of erased memories, and of rows that have left the source')
    .option(
      '--older-than <days>',
      'also destroy the memories that were retired at least this long ago',
      wholeNumber(0, 36_500),
    )
    .addOption(user())
    .addOption(yes());
}
