import { Tokenizer } from '@huggingface/tokenizers';
import { env, InferenceSession, Tensor } from 'onnxruntime-web';
import { slices } from '../../collections.ts';
import { normalize } from '../../rules/vectors.ts';
import { modelFile } from './model-files.ts';

const REVISION = 'Xenova/all-MiniLM-L6-v2/resolve/751bff37182d3f1213fa05d7196b954e230abad9';
const WEIGHTS = {
  url: `${REVISION}/onnx/model_quantized.onnx`,
  bytes: 22_972_370,
  sha256: 'afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1',
};
const VOCABULARY = {
  url: `${REVISION}/tokenizer.json`,
  bytes: 711_661,
  sha256: 'da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0',
};
const [WIDTH, MOST_TOKENS] = [384, 254];

/** Gives a function that embeds one text. In a batch, 8-bit weights would let a text's neighbours change its vector. */
export async function loadMiniLm(folder: string, hub: string, signal?: AbortSignal) {
  const vocabulary = JSON.parse(new TextDecoder().decode(await modelFile(VOCABULARY, folder, hub, signal)));
  const tokenizer = new Tokenizer(vocabulary, {});
  env.wasm.numThreads = 1;
  const session = await InferenceSession.create(await modelFile(WEIGHTS, folder, hub, signal));

  return async (text: string): Promise<Float32Array> => {
    const [opening, ...rest]: number[] = tokenizer.encode(text).ids;
    const [closing, sum] = [rest.pop()!, new Float32Array(WIDTH)];
    // A text that is longer than the model was trained on is the mean of its parts.
    for (const part of slices(rest, MOST_TOKENS)) {
      const ids = BigInt64Array.from([opening!, ...part, closing], BigInt);
      const tensor = (values: BigInt64Array) => new Tensor('int64', values, [1, ids.length]);
      const { last_hidden_state: states } = await session.run({
        input_ids: tensor(ids),
        attention_mask: tensor(ids.map(() => 1n)),
        token_type_ids: tensor(ids.map(() => 0n)),
      });
      const values = states!.data as Float32Array;
      for (let index = 0; index < values.length; index++) sum[index % WIDTH]! += values[index]!;
    }
    return normalize(sum)!;
  };
}
