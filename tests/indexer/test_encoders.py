import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
import torchvision

from haggler import NotFound, NotPossible
from indexer.encoders.batching import Batcher
from indexer.encoders.encoders import TextEncoder
from indexer.encoders.networks import load_network
from indexer.encoders.runners import choose_device, torch_runner
from indexer.market import MarketFolder

TITLES = ["Trek FX 3 hybrid bike", "Oak table", "Apple iPhone 13 Pro Max 256 GB, unlocked, with its box"]
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_padded_torch_batches_agree_with_the_int8_export(sample_market, device):
    encoder = TextEncoder(MarketFolder(sample_market).encoder("text"), "cpu")
    exported = np.array(encoder.embed(TITLES))
    encoder._run = torch_runner(encoder.spec, device)
    together, alone = (
        np.array(encoder.embed(TITLES)),
        np.array([encoder.embed([title])[0] for title in TITLES]),
    )
    assert (exported * together).sum(axis=1).min() > 0.98
    assert np.abs(together - alone).max() < 0.01


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_without_a_gpu_auto_is_the_cpu_and_cuda_is_refused():
    assert choose_device("auto") == "cpu"
    with pytest.raises(NotPossible, match="no GPU"):
        choose_device("cuda")


def test_callers_who_wait_share_a_batch():
    sizes, busy = [], threading.Event()

    def run(inputs):
        sizes.append(len(inputs))
        busy.wait(10)
        return np.stack(inputs) * 2

    batcher = Batcher(run, size=8)
    with ThreadPoolExecutor(9) as pool:
        futures = [pool.submit(batcher, [np.array([number])]) for number in range(9)]
        while not sizes or sizes[0] + batcher._queue.qsize() < 9:
            time.sleep(0.01)
        busy.set()
    assert [future.result()[0].item() for future in futures] == list(range(0, 18, 2))
    assert len(sizes) == 2


def test_a_failed_batch_reaches_its_caller():
    with pytest.raises(ValueError, match="same shape"):
        Batcher(np.stack, size=8)([np.zeros(1), np.zeros(2)])


def test_resnet152_comes_from_torchvision(monkeypatch):
    weights = torchvision.models.resnet152().state_dict()  # random: the real ones are a 230 MB download
    monkeypatch.setattr(torchvision.models.ResNet152_Weights, "get_state_dict", lambda *_, **__: weights)
    network = load_network("photo", "resnet152")
    assert network(network.example()).shape == (1, 2048)


def test_a_folder_that_is_no_encoder_is_named(tmp_path):
    with pytest.raises(NotFound, match="cannot load the photo encoder"):
        load_network("photo", str(tmp_path))
