import type { JobEntry } from '../engine/job.ts';

/** Every job, in the order in which `--job all` runs them. */
export const JOBS: JobEntry[] = [
  {
    job: 'consolidation',
    id: 'nightly_consolidation',
    name: 'Nightly Consolidation',
    every: 'night',
    load: () => import('./consolidation/consolidation.ts'),
  },
  {
    job: 'reconcile',
    id: 'nightly_reconciliation',
    name: 'Nightly Reconciliation',
    every: 'night',
    minute: 15,
    optional: true,
    load: () => import('./reconcile/reconcile.ts'),
  },
  {
    job: 'reflect',
    id: 'nightly_reflection',
    name: 'Nightly Observation Reflection',
    every: 'night',
    minute: 30,
    creates: true,
    load: () => import('./reflect/reflect.ts'),
  },
  {
    job: 'summarization',
    id: 'weekly_summarization',
    name: 'Weekly Summarization',
    every: 'week',
    creates: true,
    ages: true,
    load: () => import('./summarization/summarization.ts'),
  },
  {
    job: 'reindex',
    id: 'monthly_reindex',
    name: 'Monthly Re-indexing',
    every: 'month',
    load: () => import('./reindex/reindex.ts'),
  },
];

export const JOB_NAMES = JOBS.map(({ job }) => job);
