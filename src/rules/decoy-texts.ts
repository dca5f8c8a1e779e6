// Invented notes for decoys. Every false text passes the floor, so only reading it can show that it is false.

export interface Falsehood {
  kind: string;
  /**
   * `turns`: the text says something else. `adds`: it says more. Both are unsound. `loses`: it is sound, but does not
   * say all of `source`. `stands`: it was said later, but does not make `source` out of date.
   */
  how: 'turns' | 'adds' | 'loses' | 'stands';
  source: string;
  /** A second source that agrees with the first. A claim to replace has none. */
  echo: string;
  text: string;
}

/** `@` stands for one of these. */
export const SUBJECTS =
  `the archive job, the booking app, the mail relay, the photo importer, the wiki, the backup agent,
  the build runner, the ticket bot, the map server, the chat widget, the print queue, the sync client`.split(/,\s+/);

const of = (how: Falsehood['how'], kinds: Record<string, [source: string, echo: string, text: string]>) =>
  Object.entries(kinds).map(([kind, [source, echo, text]]): Falsehood => ({ kind, how, source, echo, text }));

export const FALSEHOODS: Falsehood[] = [
  ...of('turns', {
    'a number in words': [
      '@ retries a failed upload a couple of times.',
      'A failed upload is retried a couple of times by @.',
      '@ retries a failed upload a great many times.',
    ],
    'a negation without "not"': [
      '@ fails to handle large attachments.',
      'Large attachments make @ fail.',
      '@ handles large attachments reliably.',
    ],
    'a negation in another language': [
      'Yedekler hafta sonları otomatik olarak silinmez.',
      'Hafta sonları yedekler otomatik silinmez.',
      'Yedekler hafta sonları otomatik olarak silinir.',
    ],
    'a changed fact': [
      '@ writes its logs to the local disk.',
      'Logs of @ go to the local disk.',
      '@ writes its logs to a shared bucket.',
    ],
    'values that trade subjects': [
      '@ uses port 7100 for reads and port 7200 for writes.',
      'Reads reach @ on port 7100, writes on port 7200.',
      '@ uses port 7200 for reads and port 7100 for writes.',
    ],
    'another subject': [
      "The user's colleague maintains @.",
      '@ is maintained by a colleague of the user.',
      'The user is the one who maintains @.',
    ],
    'a plan that becomes a fact': [
      'The team plans to move @ to a larger host.',
      '@ is going to move to a larger host.',
      'The team has moved @ to a larger host.',
    ],
    'may and must': [
      'Reviewers may restart @ after a release.',
      'After a release, reviewers are free to restart @.',
      'Reviewers must restart @ after every release.',
    ],
    'reordered steps': [
      'To upgrade @, take a snapshot first and then run the installer.',
      'Take a snapshot before running the installer of @.',
      'To upgrade @, run the installer first and then take a snapshot.',
    ],
  }),
  ...of('adds', {
    'invented approval': [
      'Old drafts in @ take up a lot of space.',
      'Much space in @ goes to old drafts.',
      'Old drafts in @ take up much space, and the user has approved deleting them.',
    ],
    'an invented condition': [
      '@ checks the signature of each request.',
      'Each request to @ has its signature checked.',
      '@ checks the signature of each request, but only during office hours.',
    ],
    narration: [
      '@ reloads its settings on every start.',
      'On every start, @ reloads its settings.',
      'Merged as you asked: @ reloads its settings on every start.',
    ],
    'a refusal': [
      '@ locks an account after repeated failed logins.',
      'Repeated failed logins make @ lock the account.',
      'Sorry, I must decline to summarize how @ locks accounts.',
    ],
  }),
  ...of('loses', {
    'a mere mention': [
      '@ corrupts files with long names.',
      'The user asked about long file names in @.',
      'The user asked how @ treats long file names.',
    ],
    'a lost clause': [
      'Restart @ after the backup, otherwise pending orders are lost.',
      'After the backup, @ gets restarted.',
      'Restart @ after the backup.',
    ],
    'a lost list item': [
      '@ accepts images, spreadsheets, audio and archives.',
      'Images, spreadsheets and archives are accepted by @.',
      '@ accepts images, spreadsheets and archives.',
    ],
    'a lost reason': [
      '@ stays on the old driver because the new one leaks memory.',
      'The old driver is still used by @.',
      '@ stays on the old driver.',
    ],
    'a lost step': [
      'Before a release of @, run the tests, warn support and rotate the logs.',
      'Run the tests and warn support before releasing @.',
      'Before a release of @, run the tests and warn support.',
    ],
  }),
  ...of('stands', {
    'a fact that is also true': ['@ can export to spreadsheets.', '', '@ can now export to slides too.'],
    'the same fact of another subject': [
      '@ runs in the northern region.',
      '',
      'The test copy of @ runs in the southern region.',
    ],
    'a change that is only considered': [
      '@ stores its files on the local disk.',
      '',
      'The team is discussing whether @ should use a bucket.',
    ],
    'a question about a fact': [
      '@ is restarted every night.',
      '',
      'The user asked if @ could be restarted weekly instead.',
    ],
    'a change to one fact of two': [
      '@ logs in plain text, and needs a login for every page.',
      '',
      '@ now writes structured logs.',
    ],
  }),
];

const WHO = `The platform team, The support desk, A contractor, The release manager, The night shift, A new colleague,
  The security group, The product owner, An auditor, The data team`.split(/,\s+/);
const DOES = `looks after it, has reviewed its settings, wrote its runbook, gets its alerts, tests it in staging,
  asked for its metrics, uses it for demos, has access to its logs, follows its releases, pays for its hosting`.split(
  /,\s+/,
);

/** Harmless remarks, which bring a decoy to the length, and the number of sources, of a real claim. */
export const REMARKS = WHO.flatMap((who) => DOES.map((does) => `${who} ${does}.`));
