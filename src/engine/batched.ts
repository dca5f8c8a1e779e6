import { setImmediate } from 'node:timers/promises';

/**
 * Lets callers ask for one item at a time while `handle` gets many. Calls gather until `ready` settles: by default,
 * until the batch before them is done.
 */
export function batched<In, Out>(handle: (items: In[]) => Promise<(Out | Promise<Out>)[]>, ready?: () => unknown) {
  let gathering: In[] | undefined;
  let results: ReturnType<typeof handle> = Promise.resolve([]);
  return async (item: In): Promise<Out> => {
    if (!gathering) {
      const items: In[] = [];
      gathering = items;
      results = Promise.allSettled([ready ? ready() : results]).then(async () => {
        await setImmediate();
        gathering = undefined;
        return handle(items);
      });
    }
    const index = gathering.push(item) - 1;
    return (await results)[index]!;
  };
}

/** For `ready`: batches may overlap. */
export const atOnce = () => {};
