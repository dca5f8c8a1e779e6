/** How messages name a memory or a run. Commands take any unique prefix. */
export const shortId = (id: string): string => id.slice(0, 8);
