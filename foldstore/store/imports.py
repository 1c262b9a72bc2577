"""Keeping imported features, which nothing can compute again, when a protein changes its id."""

from collections.abc import Mapping

from foldstore.store.connection import Connection
from foldstore.store.rows import staged
from foldstore.store.versions import read_versions


def inherit_rows(db: Connection, forebears: Mapping[int, int]) -> None:
    """Give each protein its forebear's rows, in the versions since it last had one of its own."""
    versions = read_versions(db, "kind = 'imported' and not removed") if forebears else []
    for table in {f"_values.{version.storage}" for version in versions}:
        with staged(db, "heirs", {"heir": [*forebears], "protein_id": [*forebears.values()]}):
            db.execute(
                f"""insert into {table}
                select old.* replace (heir as protein_id, greatest(since, free) as since)
                from {table} old join (
                    select heir, heirs.protein_id, max(until) as free
                    from heirs left join {table} own on own.protein_id = heir
                    group by all having count(since) = count(until)
                ) using (protein_id) where coalesce(until > free, true)"""
            )
