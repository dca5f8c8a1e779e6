import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';

export const pathsIn = (folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name));

export const filesHolding = (folder, text) =>
  pathsIn(folder).filter((path) => statSync(path).isFile() && readFileSync(path).includes(text));

export const openToOthers = (folder) => pathsIn(folder).filter((path) => statSync(path).mode & 0o077);
