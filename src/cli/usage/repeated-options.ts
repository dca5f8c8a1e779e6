import type { Command } from 'commander';

/** Commander keeps the last value of a repeated option. This makes differing values a usage error, in subcommands too. */
export function rejectRepeatedOptions(command: Command): void {
  for (const option of command.options) {
    if (option.isBoolean() || option.negate || option.variadic) continue;
    let firstValue: string | undefined;
    command.on(`option:${option.name()}`, (value: string) => {
      firstValue ??= value;
      if (value === firstValue) return;
      // The values stay out of the message, since that of --matching may be a secret.
      command.error(
        `error: option '${option.flags}' takes one value, and was given different ones. Give it once, and run the command again for each further value.`,
      );
    });
  }
  for (const subcommand of command.commands) rejectRepeatedOptions(subcommand);
}
