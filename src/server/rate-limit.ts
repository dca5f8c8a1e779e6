import { RateLimiterMemory } from 'rate-limiter-flexible';
import { Denial } from './denial.ts';

export const WINDOW_SECONDS = 10;

/** Gives a function that counts one event for a name, and throws past the limit. */
export function rateLimit(most: number, what: string): (name: string) => Promise<unknown> {
  const limiter = new RateLimiterMemory({ points: most, duration: WINDOW_SECONDS });
  const message = `Too many ${what}: the limit is ${most} in ${WINDOW_SECONDS} seconds. Wait, and try again.`;
  return (name) => limiter.consume(name).catch(() => Promise.reject(new Denial(429, message)));
}
