import { type Address, serveHttp } from '../../server/serve-http.ts';
import { Service } from '../../server/service.ts';
import { type GlobalOptions, type Result, type Session, whenAborted } from '../execute.ts';

type Options = Address & GlobalOptions;

export default async function serve(options: Options, { settings, signal, progress }: Session): Promise<Result> {
  const service = new Service(settings, progress.notice);
  try {
    const { url, stop } = await serveHttp(service, options);
    if (!options.quiet) progress.notice(`Listening on ${url}`);
    await whenAborted(signal);
    await stop();
    return { data: { url } };
  } finally {
    await service.shared.close();
  }
}
