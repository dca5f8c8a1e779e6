// LangGraph's store, as LangMem fills it. The Python and JavaScript clients name their columns differently.
import { asPythonDumps, rawAt, stringIn, withRaw } from './json-text.ts';
import { type Catalog, hasColumns, type Table } from './tables/catalog.ts';
import { type Layout, type Path, type Row, rawIn, textIn, timeOf, uuidIn, valuesOf, wallOf } from './tables/layout.ts';

const WHOLE_VALUE = '$';

export const langGraphTables = ({ tables }: Catalog): Table[] =>
  tables.filter(
    (table) =>
      table.name === 'store' &&
      hasColumns(table, 'key', 'value', 'created_at', 'updated_at') &&
      (hasColumns(table, 'prefix') || hasColumns(table, 'namespace_path')),
  );

/** LangMem's tool writes `{"content": text}`, and its manager `{"kind": "Memory", "content": {"content": text}}`. */
const textPath = (row: Row): Path =>
  rawIn(row, ['value', 'content'])?.startsWith('{') ? ['value', 'content', 'content'] : ['value', 'content'];

export function langGraphLayout({ tables }: Catalog, table: Table): Layout {
  const isPython = hasColumns(table, 'prefix');
  const [namespace, fieldColumn] = isPython ? ['prefix', 'field_name'] : ['namespace_path', 'field_path'];
  const child = tables.find(({ schema, name }) => schema === table.schema && name === 'store_vectors');
  const noWall = ['key', 'created_at', 'updated_at', 'value.content', 'value.kind'];
  const fieldOf = ({ children: [first] }: Row) => first?.[fieldColumn] ?? undefined;
  const keysOf = (field = WHOLE_VALUE) => (field === WHOLE_VALUE ? [] : field.split('.'));

  return {
    kind: 'LangGraph store',
    table,
    keys: [namespace, 'key'],
    child,
    vector: child && 'embedding',
    replacesRows: !isPython,

    read(row) {
      const { columns, children } = row;
      const [values, path] = [valuesOf(row, table), textPath(row)];
      const [text, kind] = [textIn(row, path), values.get('value.kind')];
      if (columns.expires_at || columns.ttl_minutes) return 'with a time to live';
      if (kind ? kind !== '"Memory"' : path.length > 2) return 'of another kind';
      if (text === undefined) return 'whose content is no text';
      // An application looks these up by name.
      if (!uuidIn(columns.key)) return 'under a key that is no UUID';
      if (children.length > 1) return 'with several vectors';
      if (!rawAt(columns.value!, keysOf(fieldOf(row)))) return 'with the vector of an unknown field';
      // Whatever stands beside the text in the manager's shape is a wall too.
      const beside = path.length > 2 ? withRaw(values.get('value.content')!, ['content'], undefined) : '{}';
      const walls = [...values].filter(([name]) => !noWall.includes(name));
      if (beside !== '{}') walls.push(['value.content', beside]);
      // A memory that a search finds must not go into one that it does not.
      if (child && children.length === 0) walls.push(['indexed', 'false']);
      return {
        text,
        id: uuidIn(columns.key),
        owner: columns[namespace]!,
        ...wallOf(walls, [namespace]),
        createdAt: timeOf(textIn(row, ['created_at'])),
        updatedAt: timeOf(textIn(row, ['updated_at'])),
      };
    },

    fields: (row) => ({ text: textPath(row), created: ['created_at'], updated: ['updated_at'] }),

    /** The JavaScript client notes what it embedded, and only that shows the order of the value's keys. */
    derive(row, text) {
      const [[vector], field, [, ...keys]] = [row.children, keysOf(fieldOf(row)), textPath(row)];
      if (isPython || !vector || field.some((key, index) => key !== keys[index])) return row;
      const inside = keys.slice(field.length);
      const text_content =
        inside.length > 0 ? withRaw(vector.text_content!, inside, JSON.stringify(text)) : text.trim();
      return { ...row, children: [{ ...vector, text_content }] };
    },

    embeds(row) {
      if (!isPython) return row.children[0]?.text_content ?? '';
      const raw = rawAt(row.columns.value!, keysOf(fieldOf(row))) ?? 'null';
      return stringIn(raw) ?? asPythonDumps(raw);
    },
  };
}
