import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parse } from 'dotenv';
import { codeOf, messageOf, UsageError } from '../errors.ts';
import { isMangledKey, isUserKey } from './api-key.ts';
import { meantBy } from './misspelt.ts';
import { settingsSchema } from './schema.ts';

interface SettingsFile {
  path: string;
  values: Record<string, string>;
}

/** The file named by `--config`, else the first of the usual paths. */
export function findSettingsFile(configFile: string | undefined, configHome: string): SettingsFile | undefined {
  if (configFile !== undefined) return read(resolve(configFile));
  const local = readLocal();
  const { CEMS_API_KEY: key = '', ...others } = local?.values ?? {};
  if (Object.keys(others).some((name) => (name.startsWith('CEMS_') && name in settingsSchema.shape) || meantBy(name)))
    return local;
  // Any other ./.env is some project's, so it comes last. A user's key in it still counts, but never an operator's.
  const narrowing = isUserKey(key) || isMangledKey(key) ? { CEMS_API_KEY: key } : undefined;
  const path = [join(configHome, 'cems', 'env'), '/etc/cems/env'].find(existsSync);
  return path ? { path, values: { ...read(path).values, ...narrowing } } : local;
}

function readLocal(): SettingsFile | undefined {
  // The trailing slash finds a folder, as a Python environment named .env is.
  return existsSync('.env') && !existsSync('.env/') ? read(resolve('.env')) : undefined;
}

function read(path: string): SettingsFile {
  let text: string;
  try {
    text = new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    const cause = codeOf(error) === 'ENOENT' ? 'there is no such file' : messageOf(error);
    throw new UsageError(`Cannot read the settings file ${path}: ${cause}. Check the path and its permissions.`);
  }
  if (text.includes('\0')) throw new UsageError(`The settings file ${path} is not UTF-8 text. Save it as UTF-8.`);
  return { path, values: parse(text) };
}
