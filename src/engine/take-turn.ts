import { isDeepStrictEqual } from 'node:util';
import { CemsError, EXIT } from '../errors.ts';
import { Halt } from '../models/failures.ts';
import { currentPauses } from '../rules/ageing.ts';
import { readMarks, saveMarks } from '../store/ledger/marks.ts';
import { asAnswer } from '../store/ledger/refusals.ts';
import { readLastTurn, recordBeginning, recordTurn } from '../store/ledger/turns.ts';
import { savePauses } from '../store/ledger/user-history.ts';
import { noteTexts } from '../store/memories/memories.ts';
import type { User } from '../store/memories/users.ts';
import { answerCache } from './answer-cache.ts';
import { followErasures } from './follow-erasures.ts';
import type { Job } from './job.ts';
import { PairSearch } from './pair-search.ts';
import { questionsFor } from './questions.ts';
import type { Run } from './run.ts';
import { userMemories } from './user-memories.ts';
import { userVectors } from './vectors/user-vectors.ts';
import type { Work } from './work.ts';

const REQUESTS_OUT_MS = 500;

/** Builds a `Work` for one user, has the job plan with it, and records how far it got. */
export async function takeTurn(run: Run, job: Job, user: User): Promise<void> {
  const { store, settings, key, request, now, tally, models } = run;
  const { waitSeconds: _, job: __, ...options } = request;
  const given = Object.entries(options).filter(([, value]) => value);
  const asked = JSON.stringify(given.sort());
  const last = await readLastTurn(store, user.id, key, asked);
  if (last.doneElsewhere) return tally.count('users_done_elsewhere');

  const stored = run.storeOf(user.id);
  const cache = answerCache(store, stored.originsOf);
  const vectors = userVectors(run, stored, cache, (cause, amount) => leaveUndone(cause, amount));
  if (run.erasing.has(user.id)) {
    const { left, raced } = await followErasures(stored, vectors.embed, (change) =>
      tally.list(change, user.name, request.hard),
    );
    tally.count('changes_dropped', raced);
    run.residualIds.push(...left);
  }
  // Before the history, out of which it takes restored memories.
  const exempt = await stored.readExemptions();
  const [live, history] = await Promise.all([
    stored.listLive(),
    stored.readHistory(),
    // A pull has done that already.
    stored.isMirror || stored.save(() => noteTexts(store, user.id)),
  ]);
  const pauses = currentPauses(history, live, now);
  if (!isDeepStrictEqual(pauses, history.pauses)) await stored.save(() => savePauses(store, user.id, pauses));

  const { apply, retired, ...memories } = userMemories(run, user, stored, live, exempt, vectors.embed);
  let gotAnswer = false;
  let readying: NodeJS.Timeout | undefined;
  const questions = await questionsFor(store, models, user.id, cache, {
    onSend(task, items, requests) {
      // The answers will need vectors. That can be seen to while the model thinks, once the requests are out.
      if (requests > 1 && models.embedder)
        readying ??= setTimeout(() => models.vectors.check().catch(() => {}), REQUESTS_OUT_MS).unref();
      return run.track(task.replace('_', ' '), items);
    },
    onRefusal(text, sources, { gate, why }) {
      tally.refuse({ user: user.name, gate, why, text }, sources);
      return stored.save(() => cache.remember(asAnswer({ job: key.job, gate, why, text }, sources)));
    },
    onAnswer(task) {
      gotAnswer = true;
      if (job.paidAnswers?.[task]) tally.count(job.paidAnswers[task]);
    },
    onSecret: () => tally.count('secrets_withheld'),
    onDistrust: (model) => tally.fail(distrust(model)),
  });
  const failures: Error[] = [];
  let pagedThrough: { id: string; createdAt?: number }[] | undefined;

  const leaveUndone: Work['leaveUndone'] = (cause, amount = 1) => {
    if ('noModel' in cause)
      return tally.count(cause.noModel === 'missing' ? 'waiting_for_model' : 'waiting_for_trust', amount);
    tally.count('parked' in cause ? 'parked' : 'left_undone', amount);
    if ('parked' in cause) return tally.note(`parked: ${cause.parked}`);
    failures.push('failed' in cause ? cause.failed : cause);
    tally.fail(failures.at(-1));
  };

  await job.plan({
    ...questions,
    ...{ settings, now, memories, apply, leaveUndone, flags: request, chat: models.chat },
    user: { ...history, pauses, name: user.name, liveCount: live.length },
    search: new PairSearch(run, stored, memories),
    vectors,
    updateReview: stored.updateReview,
    count: tally.count.bind(tally),
    note: tally.note.bind(tally),
    marks: {
      read: () => readMarks(store, user.id, key.job),
      save: (marks) => stored.save(() => saveMarks(store, key.job, marks)),
      since: last.beganAt,
      saveSince: (time) => stored.save(() => recordBeginning(store, user.id, key.job, time)),
    },
    page(isDue, cap = Infinity, items = memories.list() as never[]) {
      const due = items.slice(request.offset).filter(isDue);
      const taken = due.slice(0, request.limit || (request.fullSweep ? Infinity : cap));
      if (taken.length < due.length) pagedThrough = items.slice(0, items.indexOf(taken.at(-1)!) + 1);
      tally.count('beyond_limit', due.length - taken.length);
      return taken;
    },
  });

  clearTimeout(readying);
  tally.count('users');
  // The next page starts earlier by what this one retired, or dated past its end.
  const end = pagedThrough?.at(-1)?.createdAt ?? Infinity;
  const hasLeft = (id: string) => retired.has(id) || (memories.get(id)?.createdAt ?? 0) > end;
  const nextOffset = pagedThrough?.filter(({ id }) => !hasLeft(id)).length;
  if (nextOffset !== undefined) tally.nextOffset = Math.min(tally.nextOffset ?? Infinity, nextOffset);
  const passedOver = !gotAnswer && failures.some((failure) => failure instanceof Halt);
  const ending = { completed: failures.length > 0 ? null : asked, passedOver };
  await stored.save(() => recordTurn(store, user.id, key, ending));
}

const distrust = (model: string) =>
  new CemsError(
    `${model} kept approving claims that cems knows to be false, and is no longer trusted. Copies still merge and conflicts are recorded; the rest waits. Set CEMS_CHECK_MODEL to a stronger model. What it approved earlier stands: look that over with "cems runs", and undo it if need be.`,
    EXIT.workLeft,
  );
