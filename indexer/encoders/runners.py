"""Chooses the device, and runs an encoder on it. A runner maps inputs to one vector each."""

import ctypes
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import onnxruntime

from haggler.errors import NotPossible
from indexer.batching import Batcher
from indexer.encoders.spec import EncoderSpec

Device = Literal["cpu", "cuda"]
Runner = Callable[[Sequence[np.ndarray]], list[np.ndarray]]

PRECISION = {"cpu": "int8", "cuda": "fp16"}
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
SLOWER_FUSIONS = ["SkipLayerNormFusion"]  # on a CPU it takes longer than the two steps that it replaces
_GPU_BATCH = 256


def choose_device(wanted: str) -> Device:
    """`wanted` is "auto", "cpu" or "cuda"."""
    if wanted != "cpu" and _has_cuda():
        return "cuda"
    if wanted == "cuda":
        raise NotPossible("--device cuda was asked for, but there is no GPU that torch can use")
    return "cpu"


def _has_cuda() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return False  # with no driver there is no need for torch, which takes seconds to import
    import torch

    return torch.cuda.is_available()


def onnx_runner(folder: Path, threads: int = 1) -> Runner:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(
        folder / "model.onnx", options, ["CPUExecutionProvider"], disabled_optimizers=SLOWER_FUSIONS
    )
    # One input a call: dynamic int8 scales a batch as a whole, so a vector would depend on its batch-mates.
    return lambda inputs: [session.run(None, {"input": one[None]})[0][0] for one in inputs]


def torch_runner(spec: EncoderSpec, device: Device, *, half: bool = True) -> Runner:
    import torch

    from indexer.encoders.networks import load_network

    network = load_network(spec.kind, spec.name).to(device, torch.float16 if half else torch.float32)

    @torch.inference_mode()
    def run(inputs: Sequence[np.ndarray]) -> np.ndarray:
        if spec.kind == "photo":
            return network(torch.from_numpy(np.stack(inputs)).to(device)).cpu().numpy()
        ids = torch.nn.utils.rnn.pad_sequence(list(map(torch.from_numpy, inputs)), True, -1).to(device)
        return network(ids.clamp(min=0), (ids >= 0).long()).cpu().numpy()

    return Batcher(run, _GPU_BATCH)
