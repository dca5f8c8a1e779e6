import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { sum } from '../collections.ts';

/** The functions of assembly/kernel.ts. Arrays are passed by their `byteOffset`. */
interface Kernel {
  sketch(vector: number, bytes: number, signs: number, laterSigns: number, into: number): void;
  distance(a: number, b: number): number;
  scan(
    query: number,
    count: number,
    heads: number,
    headLimit: number,
    sketches: number,
    limits: number,
    hits: number,
  ): number;
}

const PAGE_WORDS = 16_384;

let compiled: WebAssembly.Module | undefined;

/** The kernel, over a memory of its own that holds an array of each given length, in 32-bit words. */
export function kernelWith<Name extends string>(lengths: Record<Name, number>) {
  compiled ??= new WebAssembly.Module(readFileSync(createRequire(import.meta.url).resolve('#kernel')));
  const words = sum(Object.values<number>(lengths));
  const memory = new WebAssembly.Memory({ initial: Math.ceil(words / PAGE_WORDS) });
  const [all, arrays] = [new Int32Array(memory.buffer), {} as Record<Name, Int32Array>];
  let start = 0;
  for (const name in lengths) {
    arrays[name] = all.subarray(start, start + lengths[name]);
    start += lengths[name];
  }
  return { ...arrays, kernel: new WebAssembly.Instance(compiled, { env: { memory } }).exports as unknown as Kernel };
}
