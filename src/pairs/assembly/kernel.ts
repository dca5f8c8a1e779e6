// AssemblyScript, which build.ts compiles to WebAssembly: JavaScript can neither count bits nor add four floats at once.
// A parameter of type usize is an address in the memory that ../kernel.ts lays out.

const BITS: usize = 1024;
const SKETCH_BYTES: usize = BITS / 8;
const HEAD_BYTES: usize = 32;
const FLOAT_BYTES: usize = BITS * 4;

/** Writes the signs of a rotated vector. `vector` is padded with zeros to whole blocks of 1,024, and is overwritten. */
export function sketch(vector: usize, bytes: usize, signs: usize, laterSigns: usize, into: usize): void {
  multiply(vector, signs, bytes);
  for (let at = FLOAT_BYTES; at < bytes; at += 16) {
    const folded = vector + (at % FLOAT_BYTES);
    v128.store(folded, f32x4.add(v128.load(folded), v128.load(vector + at)));
  }
  hadamard(vector);
  // One pass leaves a sparse vector's signs in a pattern. The second mixes them.
  multiply(vector, laterSigns, FLOAT_BYTES);
  hadamard(vector);
  for (let byte: usize = 0; byte < SKETCH_BYTES; byte++)
    store<u8>(into + byte, positives(vector + byte * 32) | (positives(vector + byte * 32 + 16) << 4));
}

function positives(floats: usize): i32 {
  return i32x4.bitmask(f32x4.gt(v128.load(floats), f32x4.splat(0)));
}

function multiply(floats: usize, by: usize, bytes: usize): void {
  for (let at: usize = 0; at < bytes; at += 16)
    v128.store(floats + at, f32x4.mul(v128.load(floats + at), v128.load(by + at)));
}

/** The fast Walsh-Hadamard transform, in place: first within each four floats, then between them. */
function hadamard(floats: usize): void {
  for (let at = floats; at < floats + FLOAT_BYTES; at += 16) {
    const four = v128.load(at);
    const twos = f32x4.add(f32x4.shuffle(four, four, 1, 0, 3, 2), f32x4.mul(four, f32x4(1, -1, 1, -1)));
    v128.store(at, f32x4.add(f32x4.shuffle(twos, twos, 2, 3, 0, 1), f32x4.mul(twos, f32x4(1, 1, -1, -1))));
  }
  for (let span: usize = 16; span < FLOAT_BYTES; span *= 2) {
    for (let block = floats; block < floats + FLOAT_BYTES; block += span * 2) {
      for (let at = block; at < block + span; at += 16) {
        const a = v128.load(at);
        const b = v128.load(at + span);
        v128.store(at, f32x4.add(a, b));
        v128.store(at + span, f32x4.sub(a, b));
      }
    }
  }
}

/** The bits in which two sketches differ. */
export function distance(a: usize, b: usize): i32 {
  let bits: u64 = 0;
  for (let at: usize = 0; at < SKETCH_BYTES; at += HEAD_BYTES) {
    bits +=
      popcnt(load<u64>(a + at) ^ load<u64>(b + at)) +
      popcnt(load<u64>(a + at, 8) ^ load<u64>(b + at, 8)) +
      popcnt(load<u64>(a + at, 16) ^ load<u64>(b + at, 16)) +
      popcnt(load<u64>(a + at, 24) ^ load<u64>(b + at, 24));
  }
  return i32(bits);
}

/**
 * Compares one sketch with all after it. Writes the index and distance of each that is within the limit of either, and
 * gives their count. `heads` repeats the first 256 bits of each sketch, packed, and these rule out most pairs.
 */
export function scan(
  query: usize,
  count: usize,
  heads: usize,
  headLimit: u32,
  sketches: usize,
  limits: usize,
  hits: usize,
): u32 {
  const own = heads + query * HEAD_BYTES;
  const a = load<u64>(own);
  const b = load<u64>(own, 8);
  const c = load<u64>(own, 16);
  const d = load<u64>(own, 24);
  let end = hits;
  for (let head = own + HEAD_BYTES; head < heads + count * HEAD_BYTES; head += HEAD_BYTES) {
    const bits =
      popcnt(a ^ load<u64>(head)) +
      popcnt(b ^ load<u64>(head, 8)) +
      popcnt(c ^ load<u64>(head, 16)) +
      popcnt(d ^ load<u64>(head, 24));
    // No branch: at a low threshold, the processor would guess it wrong half of the time.
    store<usize>(end, head);
    end += usize(u32(bits) <= headLimit) * 8;
  }

  let found: u32 = 0;
  for (let at = hits; at < end; at += 8) {
    const other = (load<usize>(at) - heads) / HEAD_BYTES;
    const bits = inline.always(distance(sketches + query * SKETCH_BYTES, sketches + other * SKETCH_BYTES));
    if (bits > max(load<i32>(limits + query * 4), load<i32>(limits + other * 4))) continue;
    store<usize>(hits + found * 8, other);
    store<i32>(hits + found++ * 8, bits, 4);
  }
  return found;
}
