import numpy as np
import pytest
import torch
import torchvision

from haggler import NotFound, NotPossible
from indexer.encoders.encoders import TextEncoder
from indexer.encoders.networks import load_network
from indexer.encoders.runners import choose_device, torch_runner
from indexer.market import MarketFolder

TITLES = ["Trek FX 3 hybrid bike", "Oak table", "Apple iPhone 13 Pro Max 256 GB, unlocked, with its box"]


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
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


def test_resnet152_comes_from_torchvision(monkeypatch):
    weights = torchvision.models.resnet152().state_dict()  # random: the real ones are a 230 MB download
    monkeypatch.setattr(torchvision.models.ResNet152_Weights, "get_state_dict", lambda *_, **__: weights)
    network = load_network("photo", "resnet152")
    assert network(network.example()).shape == (1, 2048)


def test_a_folder_that_is_no_encoder_is_named(tmp_path):
    with pytest.raises(NotFound, match="cannot load the photo encoder"):
        load_network("photo", str(tmp_path))
