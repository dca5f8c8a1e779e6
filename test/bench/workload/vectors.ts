import { createRandom } from './random.ts';

export const WIDTH = Number(process.env.CEMS_BENCH_WIDTH ?? 1536);

function scaledToUnit(vector: Float32Array): Float32Array {
  const length = Math.sqrt(dot(vector, vector));
  for (let i = 0; i < WIDTH; i++) vector[i] /= length;
  return vector;
}

function dot(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let i = 0; i < WIDTH; i++) sum += a[i] * b[i];
  return sum;
}

export function direction(seed: string): Float32Array {
  const { between } = createRandom(seed);
  const vector = new Float32Array(WIDTH);
  for (let i = 0; i < WIDTH; i++) vector[i] = between(-1, 1) + between(-1, 1);
  return scaledToUnit(vector);
}

/** A unit vector at exactly this cosine from `origin`, in a direction chosen by the seed. */
export function atCosine(origin: Float32Array, cosine: number, seed: string): Float32Array {
  const vector = direction(seed);
  const overlap = dot(vector, origin);
  const sideways = Math.sqrt((1 - cosine ** 2) / (1 - overlap ** 2));
  for (let i = 0; i < WIDTH; i++) vector[i] = cosine * origin[i] + sideways * (vector[i] - overlap * origin[i]);
  return vector;
}
