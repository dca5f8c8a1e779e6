import { counted } from '../../counted.ts';
import { workOn } from '../../engine/open.ts';
import { SharedStore } from '../../engine/shared-store.ts';
import { listQuestions, type QuestionFilter } from '../../review/questions.ts';
import { findUser } from '../../store/memories/users.ts';
import type { GlobalOptions, Result, Session } from '../execute.ts';
import { Keyboard } from '../keyboard.ts';
import { wrap } from '../render/layout.ts';
import { ReviewDialogue } from '../review-dialogue.ts';

const MOST_LISTED = 10_000;

type Options = { user?: string } & QuestionFilter & GlobalOptions;

export default async function review({ user, json, kind, project }: Options, session: Session): Promise<Result> {
  const filter = { kind, project };
  if (json)
    return {
      data: await session.withContext((context) => listQuestions(context, { ...filter, limit: MOST_LISTED }), { user }),
    };

  const { settings, signal, progress } = session;
  // A review that is left open must not keep tonight's jobs out of the embedded store.
  const shared = new SharedStore(settings, { lingerMs: 20_000, signal });
  const withContext: Session['withContext'] = (use) =>
    shared.use(async (store) =>
      workOn({ settings, store, userId: user && (await findUser(store, user)).id }, use, progress.notice),
    );
  const keyboard = new Keyboard(signal);
  try {
    const dialogue = new ReviewDialogue(withContext, keyboard, filter, signal);
    const rest = (await dialogue.run()) ? 'Nothing else waits for review.' : 'The rest waits for another time.';
    return { text: () => wrap(`${counted(dialogue.decided, 'decision')} made. ${rest}`) };
  } finally {
    keyboard.close();
    await shared.close();
  }
}
