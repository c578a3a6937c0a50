"""Two of upstream's tests hold only for the numbers that one GPU draws. These hold for any."""

import pytest
import torch
from nerfacc.data_specs import RayIntervals
from nerfacc.estimators.prop_net import _lossfun_outer, _pdf_loss
from nerfacc.grid import _enlarge_aabb, _query, traverse_grids
from nerfacc.pdf import importance_sampling

pytestmark = pytest.mark.parametrize("seed", [0, 1, 42])


def rising(*shape):
    return torch.rand(shape, device="cuda").sort().values


def test_samples_lie_in_occupied_cells_or_on_their_faces(seed):
    torch.manual_seed(seed)
    origins, directions = torch.randn(10, 3, device="cuda"), torch.randn(10, 3, device="cuda")
    directions /= directions.norm(dim=-1, keepdim=True)
    box = torch.tensor([-1.0, -1, -1, 1, 1, 1], device="cuda")
    boxes = torch.stack([_enlarge_aabb(box, 2**level) for level in range(4)])
    occupied = torch.rand(4, 32, 32, 32, device="cuda") > 0.5
    intervals, samples, _ = traverse_grids(origins, directions, occupied, boxes)
    middles = (intervals.vals[intervals.is_left] + intervals.vals[intervals.is_right])[:, None] / 2
    rays = samples.ray_indices
    hits = [
        _query(origins[rays] + directions[rays] * (middles + by), occupied, box)[0] for by in (0, -2e-5, 2e-5)
    ]
    assert len(rays) > 10_000
    assert (hits[0] | hits[1] | hits[2]).all()


def test_both_losses_agree_within_the_sampled_range(seed):
    torch.manual_seed(seed)
    fine, fine_shares, coarse_shares = RayIntervals(vals=rising(5, 101)), rising(5, 101), rising(5, 11)
    coarse, _ = importance_sampling(fine, fine_shares, 10, False)
    loss = _pdf_loss(fine, fine_shares, coarse, coarse_shares)
    expected = _lossfun_outer(fine.vals, fine_shares.diff(), coarse.vals, coarse_shares.diff())
    within = (fine.vals[:, :-1] >= coarse.vals[:, :1]) & (fine.vals[:, 1:] < coarse.vals[:, -1:])
    assert within.sum() > 400
    torch.testing.assert_close(loss[within], expected[within], atol=1e-5, rtol=0)


def test_stratified_samples_stay_in_their_strata(seed):
    torch.manual_seed(seed)
    line = torch.linspace(0, 1, 9, device="cuda").repeat(70, 1)
    _, samples = importance_sampling(RayIntervals(vals=line), line, 8, True)
    offsets = samples.vals * 8 - torch.arange(8, device="cuda")
    assert -1e-4 < offsets.min() < 0.2 and 0.8 < offsets.max() < 1 + 1e-4
