/**
 * Runs `use` with a function that sets this process's clock, which then keeps ticking. The embedded PostgreSQL reads
 * the same clock, so rows get the dates that they would have got in that year.
 */
export async function withMovableClock<T>(use: (setClock: (time: number) => void) => Promise<T>): Promise<T> {
  const RealDate = Date;
  let offset = 0;
  const now = () => RealDate.now() + offset;
  globalThis.Date = new Proxy(RealDate, {
    construct: (target, given, asked) => Reflect.construct(target, given.length > 0 ? given : [now()], asked),
    get: (target, name) => (name === 'now' ? now : Reflect.get(target, name)),
  });
  try {
    return await use((time) => {
      offset = time - RealDate.now();
    });
  } finally {
    globalThis.Date = RealDate;
  }
}
