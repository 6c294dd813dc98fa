"""Makes the fixtures of a version of the model format, and their expected predictions.

Usage: python3 scripts/model_fixtures.py VERSION JIFFY

JIFFY is a built command that writes that version: for version 1, that of commit 535063a. It trains
only the models that are missing, because a fixture must stay as it was first written. The
predictions come from NumPy alone, by docs/model-format.md, so `predict` here is also a second
reader of the format.
"""

import csv
import datetime
import json
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Row = dict[str, str]

VERSION, JIFFY = sys.argv[1:]
FOLDER = Path(__file__).resolve().parent.parent / "tests" / "fixtures" / f"model_v{VERSION}"
EPOCH = datetime.datetime(1970, 1, 1)
SHOPS = ["north", "Süd", "west, upper"]
TABLE_MODELS = {
    "classes": "--target grade --drop price --layers 6,5 --rate 0.02",
    "amounts": "--target price --drop grade --layers 6 --rate 0.02",
    "unfinished": "--target price --drop grade --layers 3 --batch 8 --checkpoint-every 0",
}
# Runs on a table that version 1 reads and encodes in its own way. Each is kept stopped, and as the
# same command finished it.
SURVEY_RUNS = {
    "regions": "--target region --drop zip --layers 3 --batch 8 --epochs 60",
    "zips": "--target zip --drop region --layers 3 --batch 8 --epochs 60",
}


def make_rows(count: int, rng: np.random.Generator) -> list[Row]:
    rows = []
    for at in range(count):
        size, shop = rng.normal(50, 10), int(rng.integers(3))
        sold = datetime.datetime(2020, 1, 1) + datetime.timedelta(hours=int(rng.integers(26000)))
        price = 100 * size + 900 * shop + 500 * np.cos(sold.month / 2)
        rows.append(
            {
                "id": str(at + 1),
                "size": "" if at % 9 == 4 else f"{size:.1f}",
                "shop": "" if at % 11 == 5 else SHOPS[shop],
                "sold": "" if at % 13 == 6 else sold.isoformat(" "),
                "price": f"{price:.0f}",
                "grade": "low" if price < 5300 else "mid" if price < 6500 else "high",
            }
        )
    return rows


def make_survey(count: int, rng: np.random.Generator) -> list[Row]:
    """Many towns and houses, a few stores, and spellings that are easily taken for others."""
    effects = np.random.default_rng(0).normal(size=(3, 120))
    rows = []
    for _ in range(count):
        town, house, store = (int(rng.integers(most)) for most in (120, 120, 12))
        total = effects[0, town] + effects[1, house] + effects[2, store]
        rows.append(
            {
                "town": f"t{town}",
                "house": str(7 * house),
                "store": str(100 + store),
                "kind": str(rng.choice(["Maße", "Masse", "x", "X", "NA", "Straße"])),
                "region": str(rng.choice(["EU", "eu", "NA"])) if total > 0 else "AS",
                "zip": "00420" if total > 0 else "01370",
            }
        )
    return rows


def write_rows(path: Path, rows: list[Row]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def train(name: str, data: Path, flags: str) -> None:
    model = FOLDER / f"{name}.safetensors"
    if model.exists():
        return
    process = subprocess.Popen([JIFFY, "train", str(data), "--out", str(model), *flags.split()])
    if name.endswith("unfinished"):
        while not model.exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
    process.wait()


def read_model(name: str) -> tuple[Any, dict[str, Array]]:
    contents = (FOLDER / f"{name}.safetensors").read_bytes()
    start = 8 + int.from_bytes(contents[:8], "little")
    header = json.loads(contents[8:start])
    metadata = header.pop("__metadata__")
    assert metadata["jiffy.format_version"] == VERSION
    tensors = {}
    for key, entry in header.items():
        if not key.startswith("training."):
            first, last = entry["data_offsets"]
            dtype = {"F32": "<f4", "F64": "<f8"}[entry["dtype"]]
            elements = np.frombuffer(contents[start + first : start + last], dtype)
            tensors[key] = elements.reshape(entry["shape"]).astype(np.float64)
    return json.loads(metadata["jiffy.model"]), tensors


def value_of(cell: str, column: Any) -> float:
    if not cell:
        return np.nan
    if column["kind"] == "date":
        return (datetime.datetime.fromisoformat(cell) - EPOCH) / datetime.timedelta(days=1)
    if column["kind"] == "text":
        known = column["categories"]
        if cell not in known:
            known, cell = [category.lower() for category in known], cell.lower()
        return known.index(cell) if known.count(cell) == 1 else np.nan
    return float(cell)


def table_input(inputs: list[Any], rows: list[Row], tensors: dict[str, Array]) -> Array:
    amounts, categories, cycles, marks, embeddings = [], [], [], [], []
    first_embedding = 0
    for column in inputs:
        values = np.array([value_of(row[column["name"]], column) for row in rows], np.float64)
        if column["kind"] != "text":
            amounts.append(values)
        levels, positions = len(column.get("categories", [])), values
        if codes := column.get("codes"):
            levels = len(codes)
            positions = np.array([codes.index(v) if v in codes else np.nan for v in values])
        if scale := column.get("embedding_scale"):
            found = tensors["embedding"][first_embedding + np.nan_to_num(positions).astype(int)]
            embeddings.append(np.where(np.isnan(positions)[:, None], 0, scale * found))
            first_embedding += levels
        else:
            for position in range(levels):
                categories.append(np.where(np.isnan(positions), np.nan, positions == position))
        for period in column.get("periods", []):
            cycles += [np.sin(2 * np.pi * values / period), np.cos(2 * np.pi * values / period)]
        if column["marks_missing"]:
            marks.append(np.isnan(values))
    features = np.array(amounts + categories + cycles + marks, np.float64).T
    return np.hstack([standardised(features, tensors), *embeddings])


def standardised(features: Array, tensors: dict[str, Array]) -> Array:
    return np.nan_to_num((features - tensors["encoder.mean"]) * tensors["encoder.scale"])


def predict(name: str, rows: list[Row], images: Array) -> list[Row]:
    model, tensors = read_model(name)
    if "table" in model:
        x = table_input(model["table"]["inputs"], rows, tensors)
    else:
        x = standardised(images.reshape(len(images), -1), tensors)
    for layer in range(model["network"]["layers"]):
        x = np.maximum(x, 0) if layer > 0 else x
        x = x @ tensors[f"layers.{layer}.weight"].T + tensors[f"layers.{layer}.bias"]
    target = model["target"]
    if target["task"] == "regression":
        return [{"prediction": f"{y * target['deviation'] + target['mean']:.15g}"} for y in x[:, 0]]
    odds = np.exp(x - x.max(axis=1, keepdims=True))
    names = [f"probability_{label}" for label in target["classes"]]
    return [
        {"prediction": target["classes"][row.argmax()]}
        | {key: f"{share:.9g}" for key, share in zip(names, row / row.sum(), strict=True)}
        for row in odds
    ]


def make_version_one() -> None:
    rng = np.random.default_rng(1)
    write_rows(FOLDER / "train.csv", make_rows(60, rng))
    rows = make_rows(14, rng)
    rows[0]["shop"], rows[1]["shop"] = "east", "NORTH"
    write_rows(FOLDER / "rows.csv", rows)
    images = rng.integers(0, 256, (66, 2, 3), dtype=np.uint8)
    np.save(FOLDER / "images.npy", images[60:])

    for name, flags in TABLE_MODELS.items():
        train(name, FOLDER / "train.csv", flags)
    with tempfile.TemporaryDirectory() as scratch:
        arrays = Path(scratch) / "images.npz"
        np.savez(arrays, x=images[:60], y=np.where(images[:60, 0, 0] > 127, 7, -1))
        train("images", arrays, "--layers 4 --rate 0.02")
    for name in [*TABLE_MODELS, "images"]:
        write_rows(FOLDER / f"{name}.csv", predict(name, rows, images[60:].astype(np.float64)))

    survey = FOLDER / "survey.csv"
    write_rows(survey, make_survey(400, rng))
    for name, flags in SURVEY_RUNS.items():
        train(f"{name}-unfinished", survey, flags + " --checkpoint-every 0")
        finished = FOLDER / f"{name}.safetensors"
        if not finished.exists():
            shutil.copy(FOLDER / f"{name}-unfinished.safetensors", finished)
            command = [JIFFY, "train", str(survey), "--out", str(finished), "--resume"]
            subprocess.run([*command, *flags.split()], check=True)


def make_version_two() -> None:
    rng = np.random.default_rng(2)
    rows = make_survey(14, rng)
    rows[0] |= {"town": "new", "house": "3", "store": "99"}
    rows[1] |= {"town": "", "house": "", "store": "", "kind": ""}
    write_rows(FOLDER / "rows.csv", rows)
    with tempfile.TemporaryDirectory() as scratch:
        survey = Path(scratch) / "survey.csv"
        write_rows(survey, make_survey(4000, rng))
        train("zips", survey, "--target zip --drop region --layers 4")
    write_rows(FOLDER / "zips.csv", predict("zips", rows, np.zeros(0)))


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    {"1": make_version_one, "2": make_version_two}[VERSION]()
