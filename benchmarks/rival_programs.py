"""The peers' side of rivals.py. Each job checks that it got values, and prints its own seconds."""

import sys
import time
import warnings
from pathlib import Path


def ifeature(fasta, folder, names):
    from iFeatureOmegaCLI import iProtein

    start, proteins = time.perf_counter(), iProtein(fasta)
    for name in names.split(","):
        proteins.encodings = None
        proteins.get_descriptor(name)
        assert len(proteins.encodings) == Path(fasta).read_text().count(">")
        proteins.to_csv(f"{folder}/{name}.csv", index=True, header=True)
    return time.perf_counter() - start


def pssmpro(profiles, folder, names):
    from pssmpro.features import get_feature

    start = time.perf_counter()
    for name in names.split(","):
        get_feature(profiles, name, folder)
        written = Path(folder, f"{name}.csv").read_text().splitlines()
        assert len(written) == len(list(Path(profiles).iterdir()))
    return time.perf_counter() - start


def biotite(folder):
    from biotite import structure
    from biotite.structure.io import pdb, pdbx

    start = time.perf_counter()
    for path in Path(folder).iterdir():
        if path.suffix == ".cif":
            atoms = pdbx.get_structure(pdbx.CIFFile.read(path), model=1)
        else:
            atoms = pdb.PDBFile.read(path).get_structure(model=1)
        phi, *_ = structure.dihedral_backbone(atoms[structure.filter_amino_acids(atoms)])
        assert len(phi)
    return time.perf_counter() - start


def feast(folder, names):
    import pandas as pd
    from feast import Entity, FeatureStore, FeatureView, Field, FileSource, RepoConfig, ValueType
    from feast.data_format import ParquetFormat
    from feast.types import Float64

    moment = pd.Timestamp("2020-01-01", tz="UTC")
    entity = Entity(name="name", value_type=ValueType.STRING)
    views, wanted = [], []
    for name in names.split(","):
        table, path = pd.read_parquet(f"{folder}/{name}.parquet"), f"{folder}/feast_{name}.parquet"
        table.reset_index().assign(moment=moment).to_parquet(path)
        source = FileSource(path=path, timestamp_field="moment", file_format=ParquetFormat())
        fields = [Field(name=column, dtype=Float64) for column in table]
        views.append(FeatureView(name=name, entities=[entity], schema=fields, source=source))
        wanted += [f"{name}:{column}" for column in table]
    config = RepoConfig(
        project="rival",
        provider="local",
        registry=f"{folder}/registry.db",
        offline_store={"type": "duckdb"},
        online_store=None,
        entity_key_serialization_version=3,
    )
    store = FeatureStore(config=config)
    store.apply([entity, *views])
    rows = pd.DataFrame({"name": table.index, "event_timestamp": moment})
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        frame = store.get_historical_features(rows, wanted).to_df()
        seconds.append(time.perf_counter() - start)
    assert frame.shape == (len(rows), len(wanted) + 2) and frame.iloc[:, 2].notna().all()
    return min(seconds)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(globals()[sys.argv[1]](*sys.argv[2:]))
