/** `npm run eval`. Its two modes share no option, so each reads its own. */
await import(process.argv.includes('--year') ? './year/main.ts' : './pairs.ts');
