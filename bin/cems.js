#!/usr/bin/env node
// npm only warns of an older Node, and a schedule may still name one. The bundle would crash there without a word of why.
if (Number.parseInt(process.versions.node, 10) < 26) {
  process.stderr.write(`cems needs Node 26 or later, and ${process.execPath} is ${process.version}. Upgrade Node.\n`);
  process.exit(2);
}
// Kept beside the code, so that it is trusted no more and removed with it. A read-only installation does without.
process.getBuiltinModule('node:module').enableCompileCache(`${import.meta.dirname}/../dist/.code-cache`);
await import('../dist/main.js');
