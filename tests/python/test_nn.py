"""The energies and losses for PyTorch."""

import pytest
import torch
from ccosil import nn
from torch.autograd import gradcheck

LABELS = torch.tensor([5, 9, 7] * 4)
CODES = torch.tensor([0, 2, 1, 1])


def draw(*shape):
    return torch.randn(*shape, dtype=torch.double, requires_grad=True)


@pytest.mark.parametrize("energy", [nn.reduced_energy, nn.relative_energy, nn.all_energy])
@pytest.mark.parametrize("distance", ["euclidean", "cosine"])
@pytest.mark.parametrize("profile", ["squared", "laplace"])
def test_energy_gradients(energy, distance, profile):
    def compute(queries, cases):
        return energy(queries, cases, LABELS, distance=distance, profile=profile)

    assert gradcheck(compute, (draw(4, 3), draw(12, 3)))


def test_similarity_matrix_gradients():
    assert gradcheck(lambda s: nn.reduced_energy_from_similarities(2 * s, LABELS), draw(4, 12))
    for size in (12, 15):
        assert gradcheck(lambda s: nn.all_energy_from_similarities(2 * s, LABELS), draw(size, size))


def test_loss_gradients():
    for loss in (nn.energy_margin, nn.mce_loss, nn.hinge_loss):
        assert gradcheck(loss, (draw(4, 3), CODES))
    assert gradcheck(nn.log_loss, (draw(4, 3), CODES, draw(1).exp(), draw(3)))
    for module in (nn.CcosilLoss(), nn.CcosilLoss("all", "mce"), nn.AllTripletsLoss(0.5)):
        assert gradcheck(module, (draw(12, 3), LABELS))


@pytest.mark.parametrize("case_count", [30, 3300])
def test_similarity_matrices_agree_with_embeddings(case_count):
    rows = draw(2 * case_count, 3)
    cases, queries = rows.split(case_count)
    labels = torch.arange(case_count) % 3
    pairs = [
        (
            nn.reduced_energy(queries, cases, labels),
            nn.reduced_energy_from_similarities(-torch.cdist(queries, cases).square(), labels),
        ),
        (
            nn.all_energy(queries[:20], cases[:300], labels[:300]),
            nn.all_energy_from_similarities(
                -torch.cdist(*[torch.cat([cases[:300], queries[:20]])] * 2).square(), labels[:300]
            ),
        ),
    ]
    for expected, actual in pairs:
        torch.testing.assert_close(actual, expected)
        gradients = [
            torch.autograd.grad(e.sum(), rows, retain_graph=True) for e in (actual, expected)
        ]
        torch.testing.assert_close(*gradients)


@pytest.mark.parametrize("has_references", [False, True])
def test_all_triplets_loss_equals_enumeration(has_references):
    rows, labels = draw(20, 4), torch.randint(5, (20,))
    cases, case_labels = (draw(12, 4), LABELS % 5) if has_references else (rows, labels)
    distances = torch.cdist(*(torch.nn.functional.normalize(x) for x in (rows, cases)))
    is_negative = labels[:, None] != case_labels
    is_positive = ~is_negative if has_references else ~is_negative & ~torch.eye(20, dtype=bool)
    terms = (distances[:, :, None] - distances[:, None] + 0.2)[
        is_positive[:, :, None] & is_negative[:, None]
    ]
    references = {"ref_emb": cases, "ref_labels": case_labels} if has_references else {}
    actual = nn.AllTripletsLoss()(rows, labels, **references)
    torch.testing.assert_close(actual, terms[terms > 0].mean())


@pytest.mark.parametrize("loss", [nn.CcosilLoss(), nn.AllTripletsLoss(0.3)])
@pytest.mark.parametrize("device", ["cpu", *(["cuda"] if torch.cuda.is_available() else [])])
def test_a_network_trains(loss, device):
    rows = torch.randn(200, 6, device=device)
    labels = (rows[:, 0] * rows[:, 1] > 0).long()
    network = torch.nn.Sequential(torch.nn.Linear(6, 32), torch.nn.SiLU(), torch.nn.Linear(32, 4))
    optimizer = torch.optim.Adam(network.to(device).parameters(), 0.02)
    for _ in range(120):
        optimizer.zero_grad()
        loss(network(rows), labels).backward()
        optimizer.step()
    embedded = torch.nn.functional.normalize(network(rows))
    energies = nn.reduced_energy(embedded, embedded, labels, left_out=torch.arange(200))
    assert (energies.argmin(1) == labels).float().mean() > 0.9


@pytest.mark.parametrize("loss", [nn.CcosilLoss(), nn.AllTripletsLoss()])
def test_a_batch_without_triplets_has_no_loss(loss):
    for labels in (torch.zeros(6, dtype=torch.long), torch.arange(6)):
        rows = torch.randn(6, 3, dtype=torch.bfloat16, requires_grad=True)
        value = loss(rows, labels)
        value.backward()
        assert value == 0
        assert not rows.grad.any()
