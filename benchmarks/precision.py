"""The forward pass in float32 and in int8, in tokens a second: `python -m benchmarks.precision FILE`.

With `--openvino`, OpenVINO's int8 form of the same model is timed too. That needs `pip install openvino nncf`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from benchmarks.contender import CLOCKS, parser, print_table, sample_of
from textattack_a2t.engine.runtime import Runtime
from textattack_a2t.engine.runtime.batching import Tokens, joined
from textattack_a2t.engine.victims.transformer import TransformerVictim
from textattack_a2t.models.loading import load_model

Pass = Callable[[np.ndarray], object]  # Runs a model on token ids, [texts, length].


def ours(victim: TransformerVictim, runtime: Runtime) -> Pass:
    """Return the pass that an attack makes, in a runtime's precision."""

    def run(ids: np.ndarray) -> float:
        with runtime.inferring():
            return victim.logits(list(map(Tokens, ids.tolist())))[0, 0].item()  # Reading a value waits for a GPU.

    return run


def openvino_int8(model: Any, calibration: list[np.ndarray]) -> Pass:
    """Export a model to OpenVINO, quantise it on these batches, and return its pass on as many threads as torch has."""
    import nncf
    import openvino

    exported = openvino.convert_model(model, example_input={"input_ids": torch.from_numpy(calibration[0])})
    quantised = nncf.quantize(exported, nncf.Dataset(calibration), model_type=nncf.ModelType.TRANSFORMER)
    return openvino.compile_model(quantised, "CPU", {"INFERENCE_NUM_THREADS": torch.get_num_threads()})


def rates(passes: dict[str, Pass], ids: np.ndarray, repeats: int, clock: Callable[[], float]) -> dict[str, float]:
    """Return each pass's best tokens a second. They take turns, so that a busy spell slows them all."""
    best = dict.fromkeys(passes, 0.0)
    for _ in range(repeats):
        for name, run in passes.items():
            started = clock()
            run(ids)
            best[name] = max(best[name], ids.size / (clock() - started))
    return best


def main() -> None:
    """Run the benchmark and print its table."""
    flags = parser("Time a classifier's forward pass in float32 and in low precision, on real text cut to one length.")
    flags.add_argument("--lengths", type=int, nargs="+", default=[32, 256], help="The tokens in each text.")
    flags.add_argument("--tokens", type=int, default=1024, help="The tokens in a batch.")
    flags.add_argument("--repeats", type=int, default=5, help="The best of this many passes counts.")
    flags.add_argument("--openvino", action="store_true", help="Also time OpenVINO's int8.")
    args = flags.parse_args()
    wrapper = load_model(args.model, flag="--model").wrapper
    victim = TransformerVictim(wrapper.model, wrapper.tokenizer)
    sample = sample_of(args, wrapper, args.tokens)
    texts = [tuple(sample[index][0].values()) for index in range(len(sample))]
    stream = joined(row.ids for row in victim.tokens(texts))
    batches = [np.resize(stream, (max(1, args.tokens // length), length)) for length in args.lengths]

    passes = {"Full precision": ours(victim, victim.runtime), "Low": ours(victim, victim.runtime.approximate())}
    if args.openvino:
        passes["OpenVINO's int8"] = openvino_int8(wrapper.model, [batch[:1] for batch in batches])
    table = []
    for ids in batches:
        found = rates(passes, ids, args.repeats, CLOCKS[args.clock])
        table.append([ids.shape[1], *(f"{rate:.0f}" for rate in found.values())])
    print_table(["Tokens a text", *passes], table)


if __name__ == "__main__":
    main()
