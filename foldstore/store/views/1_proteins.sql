create or replace view proteins as
select protein_id, name, sequence, length from _store.proteins;

-- A classification labels by name. Letter case matters only in CATH, where it tells chains apart.
create or replace view _store.all_labels as
select protein_id, source, scheme, class, fold, superfamily, family from _store.labels
union all
select protein_id, source, scheme, class, fold, superfamily, family
from _store.proteins p
join _store.domains d on lower(p.name) = lower(d.name) and (scheme <> 'cath' or p.name = d.name)
anti join _store.labels using (protein_id, source);

-- A fold's name comes from its own release, or else from the newest that has it.
create or replace view labels as
select protein_id, l.source, scheme, class, fold,
    coalesce(own.name, newest.name) as fold_name, superfamily, family
from _store.all_labels l
left join _store.nodes own on own.source = l.source and own.node = fold
left join (select node, arg_max(name, source) as name from _store.nodes group by node) newest
    on newest.node = fold and (scheme = 'scop2' or starts_with(fold, class || '.'));

create or replace view members as
select dataset, protein_id, split, class, fold, superfamily, family
from _store.memberships
left join (select dataset, source from _store.sources where kind = 'labels') using (dataset)
left join _store.all_labels using (protein_id, source);

create or replace view datasets as
select dataset, description from _store.datasets;

create or replace view sources as
select dataset, kind, source from _store.sources;

create or replace view attributes as
select dataset, protein_id, name, value from _store.attributes;

create or replace view classifications as
select d.source, scheme, d.name, code as pdb, region, class, fold, n.name as fold_name,
    superfamily, family
from _store.domains d
left join _store.nodes n on n.source = d.source and n.node = fold;

create or replace view node_names as
select source, node, name from _store.nodes;

create or replace view rejects as
select file, record, reason from _store.rejects;

create or replace view feature_versions as
select name, variant, version, variant || '_v' || version as view, owns_name,
    version = (select max(version) from _store.versions w where w.variant = v.variant) as latest,
    kind, parameters, sources, json_array_length(columns) as width, fingerprint, definition, reads,
    cause, created
from _store.variants join _store.versions v using (variant)
where not removed;
