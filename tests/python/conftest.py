import numpy as np
import pandas as pd
import pytest
import torch


@pytest.fixture(autouse=True)
def seed_torch():
    torch.manual_seed(0)


@pytest.fixture
def mixed_table():
    """Numbers with missing cells, categories, booleans, dates, an ID and a text label."""
    random = np.random.default_rng(0)
    row_count = 300
    size = random.normal(size=row_count).round(4)
    city = random.choice(["Zürich", "Oslo", "NA", None], row_count)
    return pd.DataFrame(
        {
            "key": [f"k{row:03}" for row in range(row_count)],
            "size": np.where(random.random(row_count) < 0.05, np.nan, size),
            "city": city,
            "grade": pd.Categorical(random.choice([10, 20, 30], row_count)),
            "member": random.random(row_count) < 0.5,
            "joined": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(random.integers(0, 400, row_count), "D"),
            "amount": (3 * size + random.normal(size=row_count)).round(3),
            "outcome": np.where(size + (city == "Oslo") > 0.3, "yes", "no"),
        }
    )


@pytest.fixture
def blobs():
    """Rows and labels of three classes, which differ in the first two of five features."""
    random = np.random.default_rng(1)
    labels = np.arange(240) % 3
    rows = random.normal(size=(240, 5))
    rows[:, :2] += 4 * np.array([[0, 0], [1, 0], [0, 1]])[labels]
    return rows, labels
