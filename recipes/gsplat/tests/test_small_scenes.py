"""What upstream's suite leaves out, or tests only at sizes that are too large to simulate."""

import math

import pytest
import torch
from gsplat.cuda._wrapper import adam
from gsplat.relocation import compute_relocation
from gsplat.rendering import _rasterization, rasterization


def scene(count=150):
    return {
        "means": torch.rand(count, 3, device="cuda") - torch.tensor([0.5, 0.5, -2], device="cuda"),
        "quats": torch.randn(count, 4, device="cuda"),
        "scales": torch.rand(count, 3, device="cuda") * 0.04 + 0.04,
        "opacities": torch.rand(count, device="cuda") * 0.7,
        "colors": torch.rand(count, 3, device="cuda"),
    }


def render(function, gaussians, **options):
    """The image with its alpha, and the gradients of a fixed sum over it."""
    given = {name: value.clone().requires_grad_() for name, value in gaussians.items()}
    camera = torch.tensor([[[90.0, 0, 20], [0, 90, 18], [0, 0, 1]]], device="cuda")
    view = torch.eye(4, device="cuda")[None]
    colors, alphas, _ = function(**given, viewmats=view, Ks=camera, width=40, height=36, **options)
    image = torch.cat([colors, alphas], -1)
    image.backward(torch.linspace(0, 1, image.numel(), device="cuda").reshape(image.shape))
    return {"image": image.detach(), **{name: value.grad for name, value in given.items()}}


def assert_near(results, expected, share):
    errors = {name: float((results[name] - value).norm() / value.norm()) for name, value in expected.items()}
    assert all(error < share for error in errors.values()), errors


@pytest.mark.parametrize(
    "options", [{"packed": True}, {"packed": False}, {"packed": False, "segmented": True}], ids=str
)
@pytest.mark.parametrize("mode", ["RGB", "RGB+D"])
def test_rendering_matches_the_torch_code(mode, options):
    gaussians = scene()
    expected = render(_rasterization, gaussians, render_mode=mode)
    assert_near(render(rasterization, gaussians, render_mode=mode, **options), expected, 1e-3)


@pytest.mark.parametrize("in_3d", [False, True])
def test_unscented_rendering_comes_near_the_linearised_one(in_3d):
    gaussians = scene()
    expected = render(_rasterization, gaussians, eps2d=0.0)
    results = render(rasterization, gaussians, eps2d=0.0, packed=False, with_ut=True, with_eval3d=in_3d)
    # The unscented projection has no gradient.
    names = expected if in_3d else ("image", "opacities", "colors")
    assert_near(results, {name: expected[name] for name in names}, 0.05)


def test_adam_steps_the_visible_rows():
    value, gradient, mean, square = (torch.rand(100, 3, device="cuda") for _ in range(4))
    visible = torch.rand(100, device="cuda") < 0.5
    step = 0.1 * (0.9 * mean + 0.1 * gradient) / ((0.99 * square + 0.01 * gradient**2).sqrt() + 1e-8)
    expected = value - step * visible[:, None]
    adam(value, gradient, mean, square, visible, 0.1, 0.9, 0.99, 1e-8)
    torch.testing.assert_close(value, expected)


def test_relocation_follows_its_equation():
    opacities, scales, copies = torch.rand(70) * 0.9 + 0.05, torch.rand(70, 3), torch.randint(1, 6, (70,))
    binomials = torch.tensor([[float(math.comb(n, k)) for k in range(5)] for n in range(5)])
    shared = 1 - (1 - opacities) ** (1 / copies)
    sums = [
        sum(
            math.comb(i, k) * (-1) ** k * each ** (k + 1) / (k + 1) ** 0.5 for i in range(n) for k in range(n)
        )
        for each, n in zip(shared.tolist(), copies.tolist(), strict=True)
    ]
    results = compute_relocation(*(each.cuda() for each in (opacities, scales, copies, binomials)))
    expected = [shared, scales * (opacities / torch.tensor(sums))[:, None]]
    torch.testing.assert_close([each.cpu() for each in results], expected, rtol=1e-4, atol=1e-5)
