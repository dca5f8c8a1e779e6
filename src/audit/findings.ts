import { isAbsolute, relative } from 'node:path';
import { yieldToEventLoop } from '../collections.ts';
import type { ScannedFile } from '../sources/adapter.ts';
import { selectFirstPerLine } from './lines.ts';
import { AUDIT_RULES } from './rules/registry.ts';
import type { AuditRule } from './rules/rule.ts';
import { getFileTexts } from './scanned-texts.ts';

interface RuleViolation {
  rule: string;
  severity: AuditRule['severity'];
  message: string;
}

export type FileFinding = RuleViolation & { path: string; line: number };
/** `ids` has a memory's id, or the key of a skipped row. */
export type RowFinding = RuleViolation & { ids: string[] };
export type Finding = FileFinding | RowFinding;

/** Returns `path` relative to the working directory if it is inside it. */
function formatPath(path: string): string {
  const relativePath = relative(process.cwd(), path);
  return relativePath.startsWith('..') || isAbsolute(relativePath) ? path : relativePath;
}

/** Returns at most one finding for each rule and line, in line order. */
export async function checkFile(file: ScannedFile, signal?: AbortSignal): Promise<FileFinding[]> {
  const [findings, path] = [new Map<string, FileFinding>(), formatPath(file.path)];
  for (const { text, line: fixedLine } of getFileTexts(file)) {
    for (const { name, severity, check } of AUDIT_RULES) {
      for (const match of selectFirstPerLine(text, await check(text, fixedLine === undefined))) {
        const line = fixedLine ?? match.line;
        findings.getOrInsert(`${name} ${line}`, { rule: name, severity, path, line, message: match.message });
      }
    }
    await yieldToEventLoop(signal);
  }
  return [...findings.values()].sort((a, b) => a.line - b.line);
}

/** Returns at most one finding for each rule. */
export async function checkRow(id: string, texts: string[]): Promise<RowFinding[]> {
  const findings: RowFinding[] = [];
  for (const { name, severity, check } of AUDIT_RULES) {
    for (const text of texts) {
      const [match] = text ? await check(text, false) : [];
      if (!match) continue;
      findings.push({ rule: name, severity, ids: [id], message: match.message });
      break;
    }
  }
  return findings;
}
