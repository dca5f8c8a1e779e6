export interface Finding {
  check: string;
  /** A warning is a supported state that is worth knowing about. */
  status: 'ok' | 'warning' | 'problem';
  detail: string;
  /** Left out where the detail, as an error's message does, already names one. */
  remedy?: string;
}

function finding(status: Finding['status']) {
  return (check: string, detail: string, remedy?: string): Finding => ({ check, status, detail, remedy });
}

export const ok = finding('ok');
export const warning = finding('warning');
export const problem = finding('problem');
