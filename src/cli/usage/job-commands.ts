import { Argument, type Command, Option } from 'commander';
import { JOB_NAMES } from '../../jobs/catalog.ts';
import { commandGroup, user } from './common.ts';
import { accountName, notBlank, parseScheduleName, pointInTime, wholeNumber } from './option-parsers.ts';

const AUDIT_FIELDS = `
With --json:
  coverage                           unit (rows or bytes), total, compared, and skipped by reason
  blocked_duplicates                 each partition key that keeps copies apart, with their count
  findings                           rule, severity, message, and path and line, or ids
  advice                             for each kind of problem: user, count and the arguments of a command
  memories, users, text_bytes, ages  the live memories; left_alone counts a source's other rows
  copies                             how many would merge with no model
  similar_pairs                      the pairs that a sweep would have judged
  open_conflicts                     those that earlier runs recorded
  secrets                            ids; secrets_left_alone has the keys of a source's other rows
  families                           the 20 largest sets of ten or more of one user that differ only in
                                     numbers, ids and dates, each with user, count, example and ids
  voted_noise                        ids with more votes for noise than for relevance
  broken_vectors                     missing, zero, or of another text
  estimate.tokens                    for a sweep, if half of the similar pairs are duplicates`;

const PAGING = `
Without --full-sweep, consolidation, reconcile and reindex take at most 5,000 memories of each user.
--limit and --offset page from the oldest memory; for reconcile from the newest, and for reflect
through projects. The report gives the next offset, which allows for what this page retired.`;

export function addJobCommands(program: Command): void {
  const command = commandGroup(program, 'Run and watch the jobs:');

  command('audit', 'show what is wrong with a store and what mending it would cost; only reads').addHelpText(
    'after',
    AUDIT_FIELDS,
  );

  command('maintenance', 'run one job, or all of them in order')
    .addOption(new Option('--job <name>', 'the job to run').choices([...JOB_NAMES, 'all']).makeOptionMandatory())
    .option('--full-sweep', 'look at every memory, with no cap')
    .option('--limit <n>', 'take at most this many of each user (0: the default)', wholeNumber())
    .option('--offset <n>', "skip this many of each user's oldest", wholeNumber())
    .option('--hard', 'delete for good what this run retires')
    .addOption(user())
    .option('--dry-run', 'print the plan and change no memory')
    .option('--force', 'retire idle memories despite a pause, unknown use or the brake')
    .option('--switch-model', "let reindex change a CEMS server's or mem0's embedding model")
    .option('--max-calls <n>', 'make at most this many chat requests, retries included', wholeNumber())
    .option('--max-tokens <n>', 'spend at most this many tokens, embeddings included', wholeNumber())
    .option('--wait <seconds>', 'wait this long for a lock (default: 3600)', wholeNumber())
    .addHelpText('after', PAGING);

  command('status', "show each job's last and next run, and the state of the store").option(
    '--check',
    'exit 1 if a job failed or is overdue, or the checking model is not trusted',
  );

  command('runs', "list runs, or show one run's digest; --verbose adds its changes")
    .argument('[run]', '"last", or a run\'s id or the start of it')
    .option('--job <name>', 'only this job, or all runs of a command such as resolve', notBlank)
    .option('--since <time>', 'only from this date, or for this long back: 12h, 7d, 2w', pointInTime)
    .option('--limit <n>', 'list at most this many runs or changes (default: 50)', wholeNumber(1));

  command('schedule', 'print crontab lines or systemd units for the jobs')
    .addArgument(new Argument('<scheduler>', 'which to write for').choices(['cron', 'systemd']))
    .option('--out <dir>', 'write the units to this folder', notBlank)
    .option('--name <name>', "add this to the units' names, for a second store or source", parseScheduleName)
    .option('--user', "make units for this user's own systemd, not the system's")
    .addOption(
      new Option('--run-as <account>', 'the account of a system unit (default: this one)')
        .argParser(accountName)
        .conflicts('user'),
    );

  command('doctor', 'check the settings, database, providers and integrity of the store');

  command('demo', 'consolidate sample memories in a scratch store');
}
