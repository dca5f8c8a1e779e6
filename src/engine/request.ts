/** What a run is asked to do, by flags, HTTP or MCP. */
export interface Request {
  /** A job's name, or `all`. */
  job: string;
  fullSweep?: boolean;
  limit?: number;
  offset?: number;
  hard?: boolean;
  user?: string;
  dryRun?: boolean;
  force?: boolean;
  switchModel?: boolean;
  /** Forbids any switch of embedding model. */
  keepModel?: boolean;
  maxCalls?: number;
  maxTokens?: number;
  waitSeconds?: number;
}

export interface Progress {
  task: string;
  done: number;
  total: number;
}

export const DEFAULT_WAIT_SECONDS = 3600;

export const isAskedFor = (request: Request, job: string): boolean => [job, 'all'].includes(request.job);

export const isPaged = ({ limit, offset }: Pick<Request, 'limit' | 'offset'>): boolean => Boolean(limit || offset);

/** A run for one user or one page says nothing of whether the schedule is kept. */
export const isPartial = (request: Request): boolean => Boolean(request.user) || isPaged(request);
