import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Slot } from '../rules/timetable.ts';
import type { Settings } from '../settings/load-settings.ts';
import { LOCAL_MODEL } from '../settings/providers.ts';
import { type Invocation, jobArguments } from './invocation.ts';

const WEEKDAYS = ['Sun', 'Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat'];

// Left out on purpose: MemoryDenyWriteExecute and LimitAS break Node, and ProtectHome=yes hides one in a home folder.
const HARDENING = `NoNewPrivileges=yes
LockPersonality=yes
RestrictNamespaces=yes
RestrictRealtime=yes
RestrictSUIDSGID=yes
RestrictAddressFamilies=AF_UNIX AF_INET AF_INET6 AF_NETLINK
SystemCallArchitectures=native
UMask=0077`;

/** These need the system's service manager. */
const SANDBOX = `ProtectSystem=strict
ProtectHome=read-only
PrivateDevices=yes
ProtectClock=yes
ProtectControlGroups=yes
ProtectHostname=yes
ProtectKernelLogs=yes
ProtectKernelModules=yes
ProtectKernelTunables=yes`;

const quoted = (word: string) =>
  /^[\w./=-]+$/.test(word) ? word : `"${word.replaceAll('"', '\\"').replaceAll('%', '%%')}"`;
const twoDigits = (value: number) => String(value).padStart(2, '0');

const onCalendar = ({ weekday, monthDay, hour, minute }: Slot): string =>
  `${weekday === undefined ? '' : `${WEEKDAYS[weekday]} `}*-*-${monthDay ? twoDigits(monthDay) : '*'} ${twoDigits(hour)}:${twoDigits(minute)}:00`;

/** A template service and a timer for each job, by file name. Without `runAs` they are for a user's own manager. */
export function systemdUnits(
  slots: Slot[],
  invocation: Invocation,
  settings: Settings,
  runAs: string | undefined,
  scheduleName?: string,
) {
  const prefix = getUnitPrefix(scheduleName);
  const units: Record<string, string> = { [getServiceFileName(scheduleName)]: service(invocation, settings, runAs) };
  for (const slot of slots) units[`${prefix}-${slot.job}.timer`] = timer(slot, prefix);
  return units;
}

const getUnitPrefix = (scheduleName?: string) => (scheduleName ? `cems-${scheduleName}` : 'cems');

export const getServiceFileName = (scheduleName?: string): string => `${getUnitPrefix(scheduleName)}@.service`;

/** Returns the `Environment=` and `ExecStart=` lines, which determine the store that the service maintains. */
export function renderInvocation(invocation: Invocation): string {
  const { node, cems, environment } = invocation;
  const words = [cems, ...jobArguments(invocation, 'JOB')].map((word) =>
    word === 'JOB' ? '%i' : quoted(word).replaceAll('$', '$$$$'),
  );
  return [
    ...environment.map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`),
    `ExecStart=${quoted(node)} ${words.join(' ')}`,
  ].join('\n');
}

function service(invocation: Invocation, settings: Settings, runAs: string | undefined): string {
  const writable = [
    sourceFolder(settings),
    settings.CEMS_EMBEDDING_MODEL === LOCAL_MODEL && settings.CEMS_MODEL_DIR,
    !settings.CEMS_DATABASE_URL && settings.CEMS_DATA_DIR,
    settings.CEMS_METRICS_FILE && dirname(settings.CEMS_METRICS_FILE),
  ];
  const lines = [
    '[Unit]',
    'Description=cems maintenance: %i',
    runAs && 'Wants=network-online.target\nAfter=network-online.target postgresql.service',
    '\n[Service]',
    'Type=oneshot',
    runAs && `User=${runAs}`,
    renderInvocation(invocation),
    'TimeoutStartSec=12h',
    'Nice=10',
    HARDENING,
    runAs && `${SANDBOX}\nCapabilityBoundingSet=${runAs === 'root' ? 'CAP_DAC_OVERRIDE' : ''}`,
    ...writable.map((path) => runAs && path && `ReadWritePaths=${quoted(`-${path}`)}`),
  ];
  return `${lines.filter(Boolean).join('\n')}\n`;
}

const timer = (slot: Slot, prefix: string) => `[Unit]
Description=cems: ${slot.name}

[Timer]
OnCalendar=${onCalendar(slot)}
Persistent=true
Unit=${prefix}@${slot.job}.service

[Install]
WantedBy=timers.target
`;

/** A file is replaced by a rename in its real folder. */
function sourceFolder({ CEMS_SOURCE: source }: Settings): string | undefined {
  if (source?.kind !== 'file' || !existsSync(source.name!)) return undefined;
  const path = realpathSync(source.name!);
  return statSync(path).isDirectory() ? path : dirname(path);
}
