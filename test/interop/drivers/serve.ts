import { createRequire } from 'node:module';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

// Standard output is for replies.
console.log = console.info = console.error;

/** Loads an installed client. As CommonJS, the only form in which mem0 finds its stemmer and its entity tagger. */
export const load = createRequire(join(process.env.PACKAGES!, 'package.json'));

/** Answers each line `[name, ...arguments]` with a line `{"result": …}` or `{"error": …}`. */
export async function serve(calls) {
  for await (const line of createInterface(process.stdin)) {
    const [name, ...values] = JSON.parse(line);
    const reply = await calls[name](...values).then(
      (result = null) => ({ result }),
      (error) => ({ error: `${error}` }),
    );
    process.stdout.write(`${JSON.stringify(reply)}\n`);
  }
  process.exit();
}
