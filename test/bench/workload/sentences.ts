import type { Random } from './random.ts';

const list = (items: string) => items.split(/,\s*/);

const AREAS = list(`billing, search, checkout, inventory, notification, reporting, onboarding, shipping, catalog,
  payroll, analytics, login, export, pricing, audit, media, support, scheduling, loyalty, fraud`);
const PARTS = list('service, worker, API, gateway, importer, dashboard, cron job, client, indexer, proxy');
const PLACES = list('production, staging, CI, the EU region, preview builds, local development, the canary');
const TOOLS = list('Redis, PostgreSQL, Kafka, RabbitMQ, S3, DynamoDB, SQLite, ClickHouse, Elasticsearch, NATS');
const THINGS = list(`sessions, invoices, audit events, thumbnails, rate limits, feature flags, retries, drafts,
  webhooks, exchange rates, access tokens, search results`);
const LIBRARIES = list('axios, lodash, protobuf, sharp, fastify, prisma, jest, webpack, luxon, undici, pino, knex');
const TEAMS = list('platform, payments, growth, data, security, mobile, infrastructure, frontend');
const DAYS = list('Monday, Tuesday, Wednesday, Thursday, Friday, Saturday, Sunday');
const FILES = list('config, settings, limits, routes, defaults, deploy');
const FORMATS = list('yaml, toml, json, ts');

/** One fact: as first written, in other words, and contradicted. */
export type Statement = { said: string; reworded: string; denied: string };

const STATEMENTS: ((subject: string, random: Random) => Statement)[] = [
  (subject, { pick, integer }) => {
    const [place, seconds] = [pick(PLACES), integer(2, 120)];
    const say = (value: number) => `Requests to the ${subject} time out after ${value} seconds in ${place}.`;
    const reworded = `In ${place}, the ${subject} has a request timeout of ${seconds} seconds.`;
    return { said: say(seconds), reworded, denied: say(seconds * 2) };
  },
  (subject, { pick }) => {
    const [things, tool, place] = [pick(THINGS), pick(TOOLS), pick(PLACES)];
    const say = (verb: string) => `The ${subject} ${verb} its ${things} in ${tool} when it runs in ${place}.`;
    const reworded = `When running in ${place}, the ${subject} uses ${tool} to keep ${things}.`;
    return { said: say('keeps'), reworded, denied: say('does not keep') };
  },
  (subject, { pick, integer }) => {
    const [library, major, minor] = [pick(LIBRARIES), integer(1, 12), integer(0, 30)];
    const say = (version: string) =>
      `We pinned ${library} to ${version} in the ${subject}, as later releases break the build.`;
    const reworded = `Later ${library} releases break the build, so the ${subject} stays on ${major}.${minor}.`;
    return { said: say(`${major}.${minor}`), reworded, denied: say(`${major + 1}.0`) };
  },
  (subject, { pick }) => {
    const [things, path] = [pick(THINGS), `${pick(AREAS)}/${pick(FILES)}.${pick(FORMATS)}`];
    const say = (where: string) => `Options for ${things} in the ${subject} are read from \`${where}\`.`;
    const reworded = `The ${subject} takes its options for ${things} from \`${path}\`.`;
    return { said: say(path), reworded, denied: say(`legacy/${path}`) };
  },
  (subject, { pick }) => {
    const [team, place] = [pick(TEAMS), pick(PLACES)];
    const say = (verb: string) => `Changes to the ${subject} ${verb} a review from the ${team} team to reach ${place}.`;
    const reworded = `The ${team} team has to review ${subject} changes before they reach ${place}.`;
    return { said: say('need'), reworded, denied: say('do not need') };
  },
  (subject, { pick, integer }) => {
    const [things, day, hour] = [pick(THINGS), pick(DAYS), integer(10, 20)];
    const say = (at: number) => `Expired ${things} are purged by the ${subject} every ${day} at ${at}:00 UTC.`;
    const reworded = `Each ${day} at ${hour}:00 UTC, the ${subject} purges the ${things} that have expired.`;
    return { said: say(hour), reworded, denied: say(hour + 3) };
  },
  (subject, { pick, integer }) => {
    const [things, size] = [pick(THINGS), integer(2, 100) * 50];
    const say = (limit: number) => `Batches of more than ${limit} ${things} make the ${subject} run out of memory.`;
    const reworded = `The ${subject} runs out of memory when a batch holds more than ${size} ${things}.`;
    return { said: say(size), reworded, denied: say(size * 10) };
  },
  (subject, { pick, integer }) => {
    const [place, port] = [pick(PLACES), integer(3000, 9900)];
    const say = (on: number) => `Health checks reach the ${subject} on port ${on} in ${place}.`;
    const reworded = `In ${place}, port ${port} is where the ${subject} answers health checks.`;
    return { said: say(port), reworded, denied: say(port + 1) };
  },
  (subject, { pick }) => {
    const [things, tool] = [pick(THINGS), pick(TOOLS)];
    const say = (when: string) => `${when} restart the ${subject} while ${things} are being copied to ${tool}.`;
    const reworded = `While it copies ${things} to ${tool}, the ${subject} must never be restarted.`;
    return { said: say('Never'), reworded, denied: say('It is safe to') };
  },
  (subject, { pick }) => {
    const [tool, library] = [pick(TOOLS), pick(LIBRARIES)];
    const say = (verb: string) =>
      `The user ${verb} tests of the ${subject} to use a real ${tool} instead of ${library} stubs.`;
    const reworded = `For ${subject} tests, the user would rather have a real ${tool} than ${library} stubs.`;
    return { said: say('wants'), reworded, denied: say('does not want') };
  },
];

const REMARKS: ((random: Random) => string)[] = [
  ({ integer }) => `The details are in ticket OPS-${integer(100, 9999)}.`,
  ({ integer }) => `This came up in pull request #${integer(100, 9999)}.`,
  ({ pick }) => `The ${pick(TEAMS)} team confirmed this in review.`,
  ({ pick }) => `It was agreed after an outage in ${pick(PLACES)}.`,
  ({ integer }) => `That has been so since release ${integer(1, 9)}.${integer(0, 40)}.`,
  ({ pick }) => `The ${pick(AREAS)} runbook explains why.`,
  ({ pick }) => `Revisit this after the ${pick(TOOLS)} upgrade.`,
];

export const subject = ({ pick }: Random) => `${pick(AREAS)} ${pick(PARTS)}`;

/** Two statements about one subject, of different kinds so that they cannot disagree. */
export function statements(about: string, random: Random): [Statement, Statement] {
  const [first, second] = twoOf(STATEMENTS, random);
  return [first(about, random), second(about, random)];
}

/** Two different second sentences. */
export const remarks = (random: Random) => twoOf(REMARKS, random).map((remark) => remark(random));

function twoOf<T>(choices: T[], { pick }: Random): [T, T] {
  const first = pick(choices);
  return [first, pick(choices.filter((choice) => choice !== first))];
}
