// Pairs that many tests need, with what the simulated model makes of each.

/** Same wording: merged with no model at 0.98 and above. */
export const COPIES = ['The kiln cools overnight.', 'the kiln  cools overnight'];

/** Duplicates, and the second covers the first. */
export const COVERED = ['Glaze orders ship on pallets.', 'Glaze orders ship on pallets from the Leeds depot.'];

/** Duplicates that each add something, so that the model must write `MERGED`. */
export const PARAPHRASES = [
  'The label printer needs firmware 4.2 for barcodes.',
  'The label printer needs firmware 4.2 after resets.',
];
export const MERGED = 'The label printer needs firmware 4.2 for barcodes and after resets.';

export const CONFLICT = ['The loading dock closes at 17:00.', 'The loading dock closes at 19:00.'];

// The same kinds, numbered, for tests that need many.
export const copies = (n) => [`Shelf ${n} holds the spare valves.`, `shelf ${n} holds the  spare valves`];
export const covered = (n) => [`Crate ${n} ships by rail.`, `Crate ${n} ships by rail unless flooded.`];
export const paraphrases = (n) => [`Pump ${n} needs fresh grease weekly.`, `Pump ${n} needs fresh grease indoors.`];
export const conflict = (n) => [`Gate ${n} opens for visitors.`, `Gate ${n} never opens for visitors.`];
