"""The energies and the losses as differentiable PyTorch functions, on the CPU or CUDA.

An energy measures how badly a query fits each class of the cases, over all the triplets, which it
sorts instead of enumerating. It has shape `(queries, classes)`, in ascending order of the labels.
A loss takes each query's index in that order, its code. Only first derivatives are available.

`distance` is "euclidean", "cosine", "manhattan" or another of the library's, and `profile` turns
it into the similarity: "squared" is -d^2, "linear" -d, "gaussian" exp(-d^2), "laplace" exp(-d).
`left_out` holds the indices of the cases that each query excludes, such as its own row.
"""

import torch
from torch import Tensor

from . import _native

__all__ = [
    "AllTripletsLoss",
    "CcosilLoss",
    "all_energy",
    "all_energy_from_similarities",
    "coat_energy",
    "energy_margin",
    "hinge_loss",
    "log_loss",
    "mce_loss",
    "reduced_energy",
    "reduced_energy_from_similarities",
    "relative_energy",
]


def reduced_energy(
    queries: Tensor,
    cases: Tensor,
    labels: Tensor,
    *,
    left_out: Tensor | None = None,
    distance: str = "euclidean",
    profile: str = "squared",
) -> Tensor:
    """E^R: the mean extent of the violations among the triplets that a query anchors."""
    return _native.reduced_energy(queries, cases, labels, left_out, distance, profile)


def relative_energy(
    queries: Tensor,
    cases: Tensor,
    labels: Tensor,
    *,
    left_out: Tensor | None = None,
    distance: str = "euclidean",
    profile: str = "squared",
) -> Tensor:
    """E^R on similarities divided by each query's largest, so that it cannot underflow."""
    return _native.relative_energy(queries, cases, labels, left_out, distance, profile)


def all_energy(
    queries: Tensor,
    cases: Tensor,
    labels: Tensor,
    *,
    left_out: Tensor | None = None,
    distance: str = "euclidean",
    profile: str = "squared",
) -> Tensor:
    """E^A: the total extent of the violations among all the triplets that contain a query."""
    return _native.all_energy(queries, cases, labels, left_out, distance, profile)


def coat_energy(
    queries: Tensor,
    cases: Tensor,
    labels: Tensor,
    *,
    left_out: Tensor | None = None,
    distance: str = "euclidean",
    profile: str = "squared",
) -> Tensor:
    """CoAT: the number of those violations, as int64. It has no gradient."""
    return _native.coat_energy(queries, cases, labels, left_out, distance, profile)


def reduced_energy_from_similarities(
    similarities: Tensor, labels: Tensor, *, left_out: Tensor | None = None
) -> Tensor:
    """E^R from `similarities` of shape `(queries, cases)`."""
    return _native.reduced_energy_from_similarities(similarities, labels, left_out)


def all_energy_from_similarities(similarities: Tensor, labels: Tensor) -> Tensor:
    """E^A from the square `similarities` among the labelled cases, followed by the queries.

    If every row has a label, each case is a query against the others.
    """
    return _native.all_energy_from_similarities(similarities, labels)


def energy_margin(energies: Tensor, codes: Tensor) -> Tensor:
    """Each query's energy for its class, minus its least energy for another."""
    return _native.energy_margin(energies, codes)


def mce_loss(energies: Tensor, codes: Tensor) -> Tensor:
    """`sigmoid(energy_margin)`, for each query."""
    return _native.mce_loss(energies, codes)


def hinge_loss(energies: Tensor, codes: Tensor, margin: float = 1) -> Tensor:
    """`max(0, margin + energy_margin)`, for each query."""
    return _native.hinge_loss(energies, codes, margin)


def log_loss(energies: Tensor, codes: Tensor, scale: Tensor, bias: Tensor) -> Tensor:
    """The cross-entropy of `softmax(bias - scale * energies)`, for each query."""
    return _native.log_loss(energies, codes, scale, bias)


class BatchLoss(torch.nn.Module):
    """A loss with the call signature of pytorch-metric-learning's."""

    def forward(
        self,
        embeddings: Tensor,
        labels: Tensor,
        indices_tuple: None = None,
        ref_emb: Tensor | None = None,
        ref_labels: Tensor | None = None,
    ) -> Tensor:
        """The scalar loss of each row against the others, or against `ref_emb` if it is given."""
        if indices_tuple is not None:
            raise ValueError("this loss uses every triplet, so it takes no miner's indices_tuple")
        return self._compute(embeddings, labels, ref_emb, ref_labels)

    def _compute(
        self, rows: Tensor, labels: Tensor, cases: Tensor | None, case_labels: Tensor | None
    ) -> Tensor:
        raise NotImplementedError


class CcosilLoss(BatchLoss):
    """CCoSiL: the mean `loss` ("hinge" or "mce") on the `energy` ("reduced" or "all")."""

    def __init__(
        self,
        energy: str = "reduced",
        loss: str = "hinge",
        margin: float = 1,
        distance: str = "euclidean",
        profile: str = "squared",
    ) -> None:
        super().__init__()
        self.energy = energy
        self.loss = loss
        self.margin = margin
        self.distance = distance
        self.profile = profile

    def _compute(
        self, rows: Tensor, labels: Tensor, cases: Tensor | None, case_labels: Tensor | None
    ) -> Tensor:
        options = self.distance, self.profile, self.energy, self.loss, self.margin
        return _native.compute_ccosil_loss(rows, labels, cases, case_labels, *options)


class AllTripletsLoss(BatchLoss):
    """The mean triplet margin loss over every violated triplet, in O(n^2 log n).

    `normalize` scales each row to the length 1. With its defaults, it equals
    pytorch-metric-learning's default `TripletMarginLoss`.
    """

    def __init__(
        self,
        margin: float = 0.2,
        normalize: bool = True,
        distance: str = "euclidean",
        profile: str = "linear",
    ) -> None:
        super().__init__()
        self.margin = margin
        self.normalize = normalize
        self.distance = distance
        self.profile = profile

    def _compute(
        self, rows: Tensor, labels: Tensor, cases: Tensor | None, case_labels: Tensor | None
    ) -> Tensor:
        if self.normalize:
            rows = torch.nn.functional.normalize(rows)
            cases = None if cases is None else torch.nn.functional.normalize(cases)
        options = self.distance, self.profile, self.margin
        return _native.compute_all_triplets_loss(rows, labels, cases, case_labels, *options)
