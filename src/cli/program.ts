import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { addJobCommands } from './usage/job-commands.ts';
import { addMemoryCommands } from './usage/memory-commands.ts';
import { notBlank } from './usage/option-parsers.ts';
import { rejectRepeatedOptions } from './usage/repeated-options.ts';
import { addReviewCommands } from './usage/review-commands.ts';
import { addServerCommands } from './usage/server-commands.ts';

const EPILOGUE = `
Examples:
  cems import memories.jsonl
  cems maintenance --job consolidation --full-sweep --dry-run
  cems undo 3f2a9c1e

Exit codes:
  0  done                          3         work left undone
  1  failed                        75        still locked after waiting
  2  usage, settings or no store   130, 143  interrupted`;

export function buildProgram(): Command {
  const program = new Command('cems')
    .description(manifest.description)
    .version(manifest.version)
    .option('--json', 'print one JSON document, on failure too')
    .option('--quiet', 'print nothing on success')
    .option('--verbose', 'print more detail')
    .option('--config <file>', 'read settings from this file', notBlank)
    .option(
      '--source <source>',
      'work in place on mem0, langgraph, langchain:NAME, table:FILE.json or file:PATH',
      notBlank,
    )
    .helpCommand(false)
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('Add --help to see the usage.')
    .addHelpText('after', EPILOGUE)
    .exitOverride();

  addJobCommands(program);
  addReviewCommands(program);
  addMemoryCommands(program);
  addServerCommands(program);
  rejectRepeatedOptions(program);
  return program;
}
