import { findMissingRelationsGrant } from '../store/db/access.ts';
import type { Store } from '../store/db/store.ts';
import { type Finding, ok, warning } from './finding.ts';

const CHECK = 'schema';

/** Describes the memory tables, and warns of columns from a newer CEMS server than this release knows. */
export async function checkSchema(store: Store): Promise<Finding[]> {
  if (store.mirror) return [];
  const findings: Finding[] = [];
  if (store.unknownColumns.length > 0)
    findings.push(
      warning(
        CHECK,
        `newer than this release knows (CEMS 0.15.6): memory_documents has ${store.unknownColumns.join(', ')}`,
        'Upgrade cems. Until then, memories that differ in such a column are never compared or merged.',
      ),
    );
  const grant = await findMissingRelationsGrant(store);
  if (grant) findings.push(warning(CHECK, 'the role cannot move relations to survivors, or find entity pages', grant));
  if (findings.length > 0) return findings;
  const features = [
    store.hasTeams && 'teams',
    store.hasDetailedContent && 'long texts',
    store.hasRelations && 'relations',
  ];
  return [ok(CHECK, `every column is known; features: ${features.filter(Boolean).join(', ') || 'none'}`)];
}
