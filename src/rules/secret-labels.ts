// A label is a memory's project or category. In a file, the project is the path of headings and lead-ins above the item.
import { mentionsSecret } from './secret-values.ts';
import { holdsSecret } from './secrets.ts';

/** The digests that cems appends to a truncated or repeated part of a project. They look like random passwords. */
const DIGEST_SUFFIX = /(?: #(?:[\da-f]{6}|[\da-f]{8}|[\da-f]{0,6}…|\d{1,3})){1,2}$/;

const splitLabel = (label: string): string[] => label.split(' > ').map((part) => part.replace(DIGEST_SUFFIX, ''));

/** Whether a part of `label` holds a secret. A plain word that was truncated is ignored. */
export async function labelHoldsSecret(label: string): Promise<boolean> {
  for (const part of splitLabel(label)) if (await holdsSecret(part.replace(/(?<= )[a-z]*…$/, ''))) return true;
  return false;
}

/** Whether `content` is the value of a secret that its parent names, as in an item under "Staging password:". */
async function isIntroducedAsSecret(content: string, project: string | null): Promise<boolean> {
  const parent = project?.includes(' > ') ? splitLabel(project).at(-1)! : '';
  return mentionsSecret(parent) && (await holdsSecret(`${parent}\n- ${content}`)) && !(await holdsSecret(parent));
}

/** Whether `content` holds a secret, by itself or as the value that its parent in `project` introduces. */
export const contentHoldsSecret = async (content: string, project: string | null = null): Promise<boolean> =>
  (await holdsSecret(content)) || isIntroducedAsSecret(content, project);
