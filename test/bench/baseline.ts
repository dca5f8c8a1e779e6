/**
 * The jobs of the CEMS server 0.9.3, on a workload of the same shape with the same provider latency. These figures were
 * recorded separately, in one run each on 2 cores and without process start. See docs/measurements.md.
 */
export const BASELINE = {
  consolidation: { seconds: 199, chatCalls: 250, promptTokens: 107_900 },
  consolidationAgain: { seconds: 77, chatCalls: 100 },
  consolidationEngine: { seconds: 25 },
  reflection: { seconds: 74 },
  summarization: { seconds: 66 },
  reindex: { seconds: 159, requests: 1000 },
};
