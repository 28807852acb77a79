import pytest
import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from scene_nodes.learning.network.model import Architecture, Segmenter
from scene_nodes.learning.network.slimming import factorise
from scene_nodes.learning.network.weights import load_weights, round_filters, save_weights


@pytest.mark.parametrize(("stride", "dilation"), [(1, 1), (2, 1), (1, 2)])
def test_a_filter_that_is_columns_and_rows_already_is_factorised_exactly(stride, dilation):
    torch.manual_seed(0)
    model, features = nn.Sequential(nn.Conv2d(32, 48, 3, stride, dilation, dilation)), torch.randn(1, 32, 10, 14)
    model[0].weight.data = torch.einsum("riy,orx->oiyx", torch.randn(8, 32, 3), torch.randn(48, 8, 3)) / 50
    before = model(features)
    factorise(model)
    assert [each.kernel_size for each in model[0]] == [(3, 1), (1, 3)]
    torch.testing.assert_close(model(features), before, atol=1e-4, rtol=0)


@torch.no_grad()
def test_a_slimmed_model_does_a_third_less_still_shares_its_branches_and_loads_again(tmp_path):
    def work():
        with FlopCounterMode(display=False) as counter:
            model(image)
        return counter.get_total_flops()

    model, image = Segmenter(Architecture()).eval(), 255 * torch.rand(1, 3, 64, 128)
    dense = work()
    model.make_slim()
    assert work() < 2 / 3 * dense
    assert all(
        a is b for a, b in zip(model.backbone.fine.parameters(), model.backbone.coarse.parameters(), strict=True)
    )
    round_filters(model)
    save_weights(model, tmp_path / "slim.safetensors")
    torch.testing.assert_close(load_weights(tmp_path / "slim.safetensors").eval()(image), model(image))
