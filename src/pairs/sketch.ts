// A sketch is the signs of a randomly rotated vector. Two sketches differ in a share of their bits that equals the
// angle between the vectors over pi. Sketches are stored, so a change of rotation needs a migration that clears them.
import { createHash } from 'node:crypto';
import { kernelWith } from './kernel.ts';

export const SKETCH_BITS = 1024;
export const SKETCH_WORDS = SKETCH_BITS / 32;

const WIDEST = 16_384;

let shared: ReturnType<typeof createWorkspace> | undefined;
const workspace = () => (shared ??= createWorkspace());

function createWorkspace() {
  const lengths = { vector: WIDEST, signs: WIDEST + SKETCH_BITS, first: SKETCH_WORDS, second: SKETCH_WORDS };
  const { vector, signs, ...rest } = kernelWith(lengths);
  const asFloats = ({ buffer, byteOffset, length }: Int32Array) => new Float32Array(buffer, byteOffset, length);
  const random = createHash('shake256', { outputLength: signs.length }).digest();
  asFloats(signs).set(new Int8Array(random).map((byte) => (byte & 1 ? 1 : -1)));
  return { ...rest, floats: asFloats(vector), signs: signs.byteOffset };
}

export function sketchOf(vector: Float32Array): Int32Array {
  const { kernel, floats, signs, first } = workspace();
  const padded = Math.ceil(vector.length / SKETCH_BITS) * SKETCH_BITS;
  floats.fill(0, vector.length, padded).set(vector);
  kernel.sketch(floats.byteOffset, padded * 4, signs, signs + WIDEST * 4, first.byteOffset);
  return first.slice();
}

export function distance(a: Int32Array, b: Int32Array): number {
  const { kernel, first, second } = workspace();
  first.set(a);
  second.set(b);
  return kernel.distance(first.byteOffset, second.byteOffset);
}

/** The most bits, out of the first `bits`, in which a pair with this expected share of differences will differ. */
export function mostDifferences(share: number, bits: number): number {
  const deviations = 4;
  return Math.ceil(bits * share + deviations * Math.sqrt(bits * share * (1 - share)));
}

export const differingShare = (cosine: number): number => Math.acos(cosine) / Math.PI;
