import { existsSync, readFileSync } from 'node:fs';
import { UsageError } from '../errors.ts';
import type { Settings } from '../settings/load-settings.ts';
import type { Invocation } from './invocation.ts';
import { renderInvocation } from './systemd-units.ts';

/** The variables and options that select a store. The paths of Node and cems change with every upgrade, and are omitted. */
const TARGET_PATTERN = /(?<=^Environment="?)CEMS_DATA_DIR=.*| --(?:config|source) (?:"(?:[^"\\]|\\.)*"|\S+)/gm;

const extractTarget = (service: string) => (service.match(TARGET_PATTERN) ?? []).map((part) => part.trim()).join(' ');

/** Throws a `UsageError` if the service at `path` maintains another store or source, whose jobs would silently end. */
export function assertServiceReplaceable(path: string, invocation: Invocation, settings: Settings): void {
  if (!existsSync(path)) return;
  const existingTarget = extractTarget(readFileSync(path, 'utf8'));
  const equivalentInvocations = [invocation];
  // A schedule that had no settings file may gain one, unless that file selects a source.
  if (!settings.given.some(({ name, source }) => name === 'CEMS_SOURCE' && source === 'file'))
    equivalentInvocations.push({ ...invocation, settingsFile: undefined });
  if (equivalentInvocations.some((each) => extractTarget(renderInvocation(each)) === existingTarget)) return;
  throw new UsageError(
    `Nothing was written: ${path} schedules another source, store or settings file (${existingTarget || 'the default settings'}). To keep both schedules, give this one its own --name, such as --name notes. To replace that one, delete the file first.`,
  );
}
