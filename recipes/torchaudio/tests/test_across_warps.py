"""The RNN-T loss and the CTC decoder on inputs that span several warps."""

import math
from collections import defaultdict

import numpy as np
import pytest
import torch
from torchaudio.functional import rnnt_loss
from torchaudio.models.decoder import cuda_ctc_decoder


@pytest.mark.parametrize("tokens", [7, 300])
def test_rnnt_loss_matches_the_cpu(tokens):
    torch.manual_seed(0)
    logits = torch.randn(2, 70, 6, tokens)
    others = [torch.randint(1, tokens, (2, 5)), torch.tensor([70, 33]), torch.tensor([3, 5])]

    def run(device):
        given = logits.to(device, copy=True).requires_grad_()
        costs = rnnt_loss(given, *(each.int().to(device) for each in others), blank=0, reduction="none")
        costs.sum().backward()
        return costs.cpu(), given.grad.cpu()

    torch.testing.assert_close(run("cuda"), run("cpu"), rtol=1e-3, atol=1e-3)


def prefix_beam_search(log_probs, beam):
    """The best prefix and its score. Each prefix has a score for ending in a blank, and one for not."""
    beams = {(): (0.0, -math.inf)}
    for frame in log_probs.tolist():
        scores = defaultdict(lambda: [-math.inf, -math.inf])
        for prefix, (blank, label) in beams.items():
            total = np.logaddexp(blank, label)
            steps = [(prefix, 0, total + frame[0])]
            for token in range(1, len(frame)):
                repeats = prefix[-1:] == (token,)
                steps.append(((*prefix, token), 1, (blank if repeats else total) + frame[token]))
                steps += [(prefix, 1, label + frame[token])] if repeats else []
            for reached, ending, score in steps:
                scores[reached][ending] = np.logaddexp(scores[reached][ending], score)
        beams = dict(sorted(scores.items(), key=lambda item: -np.logaddexp(*item[1]))[:beam])
    prefix, score = next(iter(beams.items()))
    return list(prefix), np.logaddexp(*score)


@pytest.mark.parametrize(("tokens", "beam"), [(7, 5), (100, 10), (300, 40)])
def test_ctc_decoder_finds_the_best_prefix(tokens, beam):
    torch.manual_seed(0)
    log_probs, lengths = (4 * torch.randn(3, 9, tokens)).log_softmax(-1), [9, 8, 4]
    decoder = cuda_ctc_decoder(
        [str(token) for token in range(tokens)], beam_size=beam, blank_skip_threshold=1.0
    )
    results = decoder(log_probs.cuda(), torch.tensor(lengths, dtype=torch.int32, device="cuda"))
    for [best], frames, length in zip(results, log_probs, lengths, strict=True):
        prefix, score = prefix_beam_search(frames[:length], beam)
        assert list(best.tokens) == prefix
        assert best.score == pytest.approx(score, abs=1e-2)
