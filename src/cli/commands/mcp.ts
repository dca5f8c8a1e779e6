import { once } from 'node:events';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { UsageError } from '../../errors.ts';
import type { Caller } from '../../server/keys.ts';
import { mcpTools } from '../../server/mcp-tools.ts';
import { Service } from '../../server/service.ts';
import { findUser } from '../../store/memories/users.ts';
import { type Result, type Session, whenAborted } from '../execute.ts';

type Options = { user?: string };

export default async function mcp({ user }: Options, { settings, signal, progress }: Session): Promise<Result> {
  const service = new Service(settings, progress.notice);
  // Whoever starts this process has the database's own login, so a key can only narrow what the agent reaches.
  async function identify(): Promise<Caller> {
    const caller = settings.CEMS_API_KEY ? await service.keys.callerOf(settings.CEMS_API_KEY) : {};
    if (user && caller.user && caller.user.name !== user)
      throw new UsageError(`CEMS_API_KEY is not the key of ${user}.`);
    return caller.user || !user ? caller : { user: await service.shared.use((store) => findUser(store, user)) };
  }

  const connection = serveStdio(() => mcpTools(service, identify));
  await Promise.race([once(process.stdin, 'end'), whenAborted(signal)]);
  // A client follows its SIGTERM with a SIGKILL within two seconds.
  await service.drain(whenAborted(signal), 0);
  await connection.close();
  await service.shared.close();
  return {};
}
