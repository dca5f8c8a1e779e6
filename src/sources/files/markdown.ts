import { hashOf } from '../../rules/memory.ts';
import { splitLines } from '../../split-lines.ts';
import { type Block, type Format, type Item, numbered, Unusable } from './format.ts';
import { blockParser, MAX_NESTING } from './markdown-parser.ts';
import { markLogEntries, markRecordsAndSteps } from './repeats.ts';

const ENDING = /\r\n?|\n/;
const MARKER = /^[ \t]*(?:[-+*]|\d{1,9}[.)])[ \t]+/;
/** A last line that ends with a colon, or is all bold, introduces what follows it. */
const LABEL = /:[*_]{0,2}$|^(\*\*|__)[^*_]+\1$/;
const BYTE_ORDER_MARK = '\uFEFF';

/** Hermes separates the entries of a memory file by a line that holds only `§`. */
const isEntrySeparator = (line: string) => line.trim() === '§';

/** How many lines at the top are YAML or TOML, whose lists are no memories. */
function frontMatter(lines: string[]): number {
  const start = lines.findIndex((line) => line.trim());
  const fence = /^(---|\+\+\+)\s*$/.exec(lines[start] ?? '')?.[1];
  const closes = (line: string) => line.trimEnd() === fence || (fence === '---' && line.trimEnd() === '...');
  return fence ? lines.findIndex((line, index) => index > start && closes(line)) + 1 : 0;
}

/** Returns a function that numbers the sections with equal titles, each identified by its first line's index. */
function createSectionCounter() {
  const ordinalsByTitle = new Map<string, Map<number, number>>();
  return (context: string[], startLine: number): number => {
    // Contexts are equal if they would give the same project.
    const ordinals = ordinalsByTitle.getOrInsert(context.join(' > ').replace(/\s+/g, ' '), new Map());
    return ordinals.getOrInsert(startLine, ordinals.size + 1);
  };
}

/** Each list item whose text begins on its marker's line, with the lines of that text. */
export function findItems(lines: string[]): (Item & { from: number; to: number })[] {
  const skipped = frontMatter(lines);
  const tokens = blockParser.parse(lines.map((line, index) => (index < skipped ? '\n' : line)).join(''), {});
  const found: ReturnType<typeof findItems> = [];
  let headings: { level: string; text: string }[] = [];
  // "Do:" and "Don't:" are often mere paragraphs, so whatever stands between two lists parts them.
  let leadIn: { label: string; digest?: string } | undefined;
  const parents: string[] = [];
  /** By depth, the last item that introduces those beside it, as in `- Never:`. */
  const labels: (string | undefined)[] = [];
  const names = new Map<string, number>();
  const isOrdered: boolean[] = [];
  const getSectionOrdinal = createSectionCounter();
  let sectionStart = -1;
  let scannedLineCount = 0;

  for (const [index, { type, tag, level, map, nesting }] of tokens.entries()) {
    if (level >= MAX_NESTING - 3) throw new Unusable('is nested too deep');
    for (; scannedLineCount < (map?.[0] ?? 0); scannedLineCount++)
      if (isEntrySeparator(lines[scannedLineCount]!)) sectionStart = scannedLineCount;
    if (type.endsWith('_list_open')) isOrdered.push(tag === 'ol');
    else if (type.endsWith('_list_close')) isOrdered.pop();
    else if (type === 'list_item_close') {
      labels.splice(parents.length);
      parents.pop();
    } else if (type === 'heading_open' && level === 0) {
      headings = [...headings.filter((above) => above.level < tag), { level: tag, text: tokens[index + 1]!.content }];
      sectionStart = map![0];
      // A section without items is counted too, so that emptying one renumbers no other.
      getSectionOrdinal(
        headings.map((heading) => heading.text),
        sectionStart,
      );
      leadIn = undefined;
      labels.length = 0;
    } else if (level === 0 && nesting >= 0) {
      const label = type === 'paragraph_open' ? tokens[index + 1]!.content : lines[map![0]]!.trim();
      const whole = lines.slice(map![0], map![1]).map((line) => line.trim());
      const isAllOfIt = !leadIn && type === 'paragraph_open';
      leadIn = { label, digest: isAllOfIt ? undefined : hashOf([leadIn?.label, leadIn?.digest, whole].join()) };
    } else if (type === 'list_item_open') {
      const [paragraph, inline] = [tokens[index + 1]!, tokens[index + 2]!];
      const text = paragraph.type === 'paragraph_open' ? inline.content : '';
      const [from, to] = paragraph.map ?? [-1, -1];
      const rest = lines[map![0]]!.replace(MARKER, '');
      const hasChildren = lines.slice(to, map![1]).some((line) => line.trim());
      const lastLine = text.split('\n').at(-1)!.trim();
      const place = [
        ...headings.map((heading) => heading.text),
        ...(leadIn ? [leadIn.digest ? `${leadIn.label} #${leadIn.digest.slice(0, 6)}` : leadIn.label] : []),
        ...[...parents, undefined].flatMap((parent, depth) => [labels[depth], parent].flatMap((part) => part ?? [])),
      ];
      // In a quotation, or behind another marker, its line is not its own.
      if (text && from === map![0] && level === 2 * parents.length + 1 && rest.startsWith(text.split('\n')[0]!)) {
        const context = [...place, ...(isOrdered.at(-1) ? ['1.'] : []), ...(/^\[[xX]\] /.test(text) ? ['[x]'] : [])];
        const section = getSectionOrdinal(context, sectionStart);
        // CommonMark reads a separator and the next entry as a continuation of the item's paragraph.
        const separatorOffset = lines.slice(from, to).findIndex(isEntrySeparator);
        const ownLines = text.split('\n').slice(0, separatorOffset < 0 ? undefined : separatorOffset);
        found.push({
          text: ownLines.join('\n').trimEnd(),
          context,
          fixed: isOrdered.at(-1) || hasChildren || LABEL.test(ownLines.at(-1)!.trim()),
          ...(section > 1 && { section }),
          from,
          to: separatorOffset < 0 ? to : from + separatorOffset,
        });
      }
      // Two parents of one text, such as "Example", are two walls.
      const name = (own: string) => numbered(names, own, place.slice(0, labels[parents.length] ? -1 : undefined));
      if (!hasChildren && LABEL.test(lastLine)) labels[parents.length] = name(lastLine);
      parents.push(hasChildren ? name(text || 'item') : text);
    } else if (level === 2 * parents.length && nesting >= 0 && tokens[index - 1]!.type !== 'list_item_open') {
      // So does whatever stands between two lists inside an item.
      parents.push(`${parents.pop()} / ${lines[map![0]]!.trim()}`);
    }
  }
  markLogEntries(found);
  markRecordsAndSteps(found);
  return found;
}

export const markdown: Format = {
  split(text) {
    const mark = text.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : '';
    const lines = splitLines(text.slice(mark.length));
    if (/^<{7} /m.test(text) && /^>{7} /m.test(text)) throw new Unusable('has the markers of a merge conflict');
    const blocks: Block[] = mark ? [{ raw: mark }] : [];
    const items = new Map(findItems(lines).map((item) => [item.from, item]));
    for (let at = 0; at < lines.length;) {
      const { from: _, to = at + 1, ...item } = items.get(at) ?? {};
      blocks.push({ raw: lines.slice(at, to).join(''), ...(items.has(at) && { item: item as Item }) });
      at = to;
    }
    return blocks;
  },

  /** A last line without an ending gets one only if something now follows it. */
  join(blocks) {
    const ending = blocks.map(({ raw }) => ENDING.exec(raw)?.[0]).find(Boolean) ?? '\n';
    const isOpen = (raw: string) => raw !== BYTE_ORDER_MARK && !/[\r\n]$/.test(raw);
    return blocks.map(({ raw }, index) => (isOpen(raw) && index < blocks.length - 1 ? raw + ending : raw)).join('');
  },

  reword(raw, text, file) {
    const marker = MARKER.exec(raw)![0];
    const newLine = ((ENDING.exec(raw) ?? ENDING.exec(file))?.[0] ?? '\n') + marker.replace(/\S/g, ' ');
    return marker + text.split('\n').join(newLine) + (/(?:\r\n?|\n)$/.exec(raw.slice(-2))?.[0] ?? '');
  },
};
