import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Site } from './site.ts';

/** A file that an agent and cems share. The agent edits it as text. */
class FileSite extends Site {
  get path() {
    return join(this.directory, this.application.file);
  }

  read() {
    return readFileSync(this.path, 'utf8');
  }

  write(text) {
    writeFileSync(this.path, text);
  }

  async drop() {
    rmSync(this.path, { force: true });
  }

  async reset() {
    this.env.CEMS_SOURCE = `file:${this.path}`;
    this.write(this.application.empty);
  }

  async add(text, { owner = 'ada', topic = 'general' } = {}) {
    this.write(this.application.add(this.read(), `${owner} ${topic}`, text));
    return { text };
  }

  async edit(memory, text) {
    this.write(this.read().replace(memory.text, text));
  }

  async remove({ text }) {
    this.write(this.application.remove(this.read(), text));
  }

  async texts() {
    return this.application.texts(this.read()).sort();
  }

  /** No draft is left beside it either. */
  async dump() {
    return [this.read(), readdirSync(this.directory).filter((name) => name !== '.config')];
  }

  /** A file has nothing but its texts. */
  async expectSound() {}
}

export const markdownFile = {
  name: 'a Markdown file',
  Site: FileSite,
  file: 'CLAUDE.md',
  empty: '---\nglobs:\n  - "*.ts"\n  - "*.ts"\n---\n',
  add: (file, wall, text) =>
    `${file}${file.match(/(?<=^## ).*/gm)?.at(-1) === wall ? '' : `\n## ${wall}\n\n`}- ${text}\n`,
  remove: (file, text) => file.replace(`- ${text}\n`, ''),
  texts: (file) => file.match(/(?<=^- ).*/gm) ?? [],
};

const lines = (file) => file.split('\n').map((line) => JSON.parse(line));
const joined = (records) => records.map((record) => JSON.stringify(record)).join('\n');

export const graphFile = {
  name: "an MCP memory server's file",
  Site: FileSite,
  file: 'memory.jsonl',
  empty: '{"type":"relation","from":"a","to":"b","relationType":"knows"}',
  add(file, name, text) {
    const records = lines(file);
    if (!records.some((record) => record.name === name))
      records.unshift({ type: 'entity', name, entityType: 'person', observations: [] });
    records.find((record) => record.name === name).observations.push(text);
    return joined(records);
  },
  remove: (file, text) =>
    joined(
      lines(file).map((record) => ({ ...record, observations: record.observations?.filter((each) => each !== text) })),
    ),
  texts: (file) => lines(file).flatMap(({ observations = [] }) => observations),
};

export const FILES = [markdownFile, graphFile];
