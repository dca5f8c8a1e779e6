import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { UsageError } from '../../errors.ts';
import { Setback } from '../../store/db/mirror.ts';
import { query, transact } from '../../store/db/store.ts';
import { type Adapter, type Found, MissingSource } from '../adapter.ts';
import type { Document } from './document.ts';
import { entriesIn, getRowVersion } from './entries.ts';
import { previewItems, pushItems } from './push-items.ts';
import { scanFiles } from './scan-files.ts';
import { Shelf } from './shelf.ts';

const placeOf = (path: string) => JSON.stringify(['file', path]);
const realOf = (path: string): string =>
  existsSync(path) ? realpathSync(path) : join(realOf(dirname(path)), basename(path));
const itemsIn = (documents: Document[]) =>
  documents.flatMap(({ parts }) =>
    parts.flatMap(({ key, block }) => (block?.item ? { key: key!, item: block.item } : [])),
  );

/** A Markdown file or folder, or the file of an MCP memory server. */
export function fileAdapter(given: string, onProblem: (problem: string) => void): Adapter {
  const root = realOf(given);
  if (!existsSync(root))
    throw new MissingSource(`There is no file or folder ${given}. Check the path.`, (place) => place === placeOf(root));
  const isFolder = statSync(root).isDirectory();
  let last = '';
  const shelf = new Shelf(root, (path, why) => {
    last = `${path} ${why}. It was left as it is.`;
    onProblem(last);
  });
  /** In a folder the other files go on, but a lone file's trouble is all there is to say. */
  function unlessAloneAndUnread(documents: Document[]): Document[] {
    if (!isFolder && documents.length === 0) throw new UsageError(last);
    return documents;
  }
  let plain: Document[] = [];
  /** Built once for `plain`, since building it takes a pass over each file and a run of `git blame`. */
  let rowsByKey: Promise<Map<string, Found>> | undefined;
  const listKeys = () => itemsIn(plain).map(({ key }) => key);
  const indexRows = async () => new Map((await entriesIn(plain, listKeys())).map((row) => [row.key, row]));

  return {
    name: `the ${isFolder ? 'folder' : 'file'} ${root}`,
    place: placeOf(root),
    shape: {},
    checkAccess: async () => {},
    checkFields: async () => true,
    // One page, since each would read all the files again.
    pageSize: Number.MAX_SAFE_INTEGER,

    differences: (mirror) =>
      transact(mirror, async (transaction) => {
        const { documents, unread } = await shelf.read(transaction);
        const versions = new Map(
          itemsIn(unlessAloneAndUnread(documents)).map(({ key, item }) => [key, getRowVersion(item)]),
        );
        const rows = await query(transaction)<{ key: string; version: string }>`select key, version from cems_rows`;
        const known = new Map(rows.map(({ key, version }) => [key, version]));
        return {
          gone: [...known.keys()].filter((key) => !versions.has(key) && !unread.has(key)),
          changed: [...versions].flatMap(([key, version]) => (known.get(key) === version ? [] : key)),
        };
      }),

    read: async (transaction, keys) => entriesIn((await shelf.read(transaction)).documents, keys, root),

    push: (transaction, effects) => pushItems(transaction, shelf, effects),

    async afterCommit(mirror) {
      if (!(await transact(mirror, (transaction) => shelf.finish(transaction)))) throw new Setback('raced');
    },

    preview: (mirror, plan) => transact(mirror, (transaction) => previewItems(transaction, shelf, plan)),

    survey: {
      hasVectors: false,
      async keys(mirror) {
        plain = unlessAloneAndUnread(await shelf.readPlainly(mirror));
        rowsByKey = undefined;
        return listKeys();
      },
      async read(keys) {
        rowsByKey ??= indexRows();
        const rows = await rowsByKey;
        return keys.flatMap((key) => rows.get(key) ?? []);
      },
      listFiles: () => scanFiles(root, plain),
    },
  };
}
