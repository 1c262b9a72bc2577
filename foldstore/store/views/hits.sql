create or replace view _store.sequence_keys as
select protein_id, length, (md5_number_lower(sequence) >> 1)::bigint as key from _store.proteins;

-- A row from each side of a pair. Where both methods found it, they say the same of it.
create or replace view hits as
with own as (
    select query_key, target_key, min(source) as source, min(bits) as bits,
        min(identity) as identity, min(peak_identity) as peak_identity, min(coverage) as coverage
    from _store.alignments group by all
), both_ways as (
    from own union all by name
    select * rename (query_key as target_key, target_key as query_key) from own
    where query_key <> target_key
)
select q.protein_id as query_id, t.protein_id as target_id, source, bits,
    q.length::double * t.length * pow(2, -bits) as evalue, identity, peak_identity, coverage
from both_ways
join _store.sequence_keys q on q.key = query_key
join _store.sequence_keys t on t.key = target_key
where q.protein_id <> t.protein_id
union all
select distinct protein_id, target_id, source, bits, evalue, identity, identity, coverage
from _store.imported_hits where target_id in (select protein_id from _store.proteins);
