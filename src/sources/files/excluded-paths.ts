// Directories and files that hold copies made by other tools. Editing one would corrupt a backup or hide a sync conflict.
import { existsSync } from 'node:fs';
import { basename, dirname, extname, join, sep } from 'node:path';

const EXCLUDED_DIRECTORIES = [
  /^(?:\.(?:git|hg|svn|jj|bzr|zfs|obsidian|stfolder|dropbox|venv)|node_modules|__MACOSX|@eaDir|lost\+found)$/,
  // Such as ".stversions", ".Trash-1000", "_backups", ".history" and ".dropbox.cache".
  /^[._].*?(?:backup|trash|recycle|snapshot|versions|history|archive|(?<![a-z])(?:bak|old|cache|sync|te?mp)(?![a-z]))/i,
  // Synology, QNAP, Windows, Nextcloud and Logseq.
  /^(?:[#@]recycle|[#@](?:recently-)?snapshot|\$recycle\.bin|files_(?:versions|trashbin)|version-files|trash)$/i,
];

const SYNC_CONFLICTS = [
  // Syncthing.
  /\.sync-conflict-\d{8}-\d{6}/,
  // Dropbox, Nextcloud, Obsidian Sync and Seafile: "(Ada's conflicted copy 2026-01-05)", in several languages.
  /[([][^()[\]]*(?:conflicted|conflict copy|case conflict|conflict ?\d*[)\]]|(?:conflict|konflikt|conflit)[^()[\]]*\d{4})/i,
  // ownCloud, Synology Drive, Resilio and rclone.
  /[-_.]conflict[-_]\d{6}|\d{4}_(?:case)?conflict\b|\.conflict\d*(?:\.|$)/i,
];

const TIMESTAMP = String.raw`[-_. ]?\d[\d\-_.T ]*`;

/** Matched against a directory's name, or a file's name without its extension. */
const BACKUP_NAMES = [
  // Lock and metadata files of Emacs, Office, macOS and Syncthing.
  /^(?:\.#|\._|\.?~)/,
  // "MEMORY.bak", "rules.old-2", "rules-backup-20260105" and "MEMORY~20260105-101500".
  new RegExp(String.raw`.\.(?:bak|backup|old|orig|te?mp)(?:${TIMESTAMP})?$|[-_ ]backup${TIMESTAMP}$|~[\d-]*$`, 'i'),
  // git mergetool.
  /_(?:BACKUP|BASE|LOCAL|REMOTE)_\d+$/,
];

const BACKUP_DIRECTORY = new RegExp(`^(?:backups?|bak)(?:${TIMESTAMP})?$`, 'i');

/** "database-backup.md" may be a note about backups, so these suffixes count only if the original exists. */
const COPY_SUFFIX =
  /(?:[-_ ](?:backups?|bak|old)| - copy(?: \(\d+\))?| \((?:(?:another )?copy ?)?\d*\)| copy(?: \d+)?)$/i;

const matchesAny = (patterns: RegExp[], name: string) => patterns.some((pattern) => pattern.test(name));

function isCopy(path: string, extension: string): boolean {
  const stem = basename(path, extension);
  if (matchesAny([...SYNC_CONFLICTS, ...BACKUP_NAMES], stem)) return true;
  const originalStem = stem.replace(COPY_SUFFIX, '');
  return originalStem !== stem && existsSync(join(dirname(path), originalStem + extension));
}

export const isExcludedDirectory = (path: string): boolean =>
  matchesAny([...EXCLUDED_DIRECTORIES, BACKUP_DIRECTORY], basename(path)) || isCopy(path, '');

export const isExcludedFile = (path: string): boolean => isCopy(path, extname(path));

/** Whether the file at `relativePath`, or a directory between it and `root`, is excluded. */
export function isExcludedPath(root: string, relativePath: string): boolean {
  const directories = relativePath.split(sep).slice(0, -1);
  return (
    isExcludedFile(join(root, relativePath)) ||
    directories.some((_, index) => isExcludedDirectory(join(root, ...directories.slice(0, index + 1))))
  );
}
