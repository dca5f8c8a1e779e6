import type { Command } from 'commander';
import { commandGroup, user } from './common.ts';
import { notBlank, wholeNumber } from './option-parsers.ts';

export function addServerCommands(program: Command): void {
  const command = commandGroup(program, 'Let scripts and agents in:');

  command('serve', 'answer HTTP requests, and MCP at /mcp')
    .option('--host <address>', 'listen on this address', notBlank, '127.0.0.1')
    .option('--port <n>', 'listen on this port', wholeNumber(0, 65_535), 8765)
    .option(
      '--allow-host <names...>',
      'names under which /mcp may be reached, beside localhost, the hostname and --host',
    );

  command('mcp', 'answer MCP on standard input and output').addOption(user('let the agent reach only this user'));
}
