/** Keeps the provider from answering a task. `reached` resolves once cems has asked, and `release` lets it go on. */
export function hold(provider, task) {
  let release;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  const reached = new Promise((resolve) => {
    provider.intercept = async (request) => {
      if (request.task !== task) return;
      resolve(request);
      await released;
    };
  });
  return { reached, release };
}
