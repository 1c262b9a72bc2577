create or replace view models as
select model, created, dataset,
    record ->> '$.origin.target' as target,
    task,
    array_to_string(record ->> '$.features[*]', ',') as features,
    record ->> '$.settings.model' as estimator,
    (record ->> '$.settings.seed')::bigint as seed,
    (select count(*) from _store.model_rows r where r.model = m.model) as n,
    record ->> '$.versions' as versions,
    record ->> '$.origin.sources' as sources,
    record ->> '$.settings' as settings,
    record ->> '$.chosen' as chosen,
    record ->> '$.libraries' as libraries
from _store.models m;

create or replace view predictions as
with answered as (
    select p.*, task, coalesce(record ->> '$.origin.target', 'fold') as target,
        coalesce(answer ->> 'predicted', answer ->> 'fold') as predicted,
        coalesce(answer ->> 'probability', answer ->> 'fold_probability')::double as probability
    from _store.predictions p left join _store.models using (model)
)
select dataset, model, protein_id, name, target, predicted, probability,
    if(task = 'regression', try_cast(predicted as double), null) as value,
    if(target = 'class', predicted, answer ->> 'class') as class,
    if(target = 'class', probability, (answer ->> 'class_probability')::double) as class_probability,
    if(target = 'fold', predicted, null) as fold,
    answer ->> 'fold_name' as fold_name,
    if(target = 'fold', probability, null) as fold_probability,
    answer ->> 'runners_up' as runners_up,
    answer ->> 'nearest_domain' as nearest_domain,
    answer ->> 'nearest_sccs' as nearest_sccs,
    (answer ->> 'nearest_similarity')::double as nearest_similarity,
    answer ->> 'note' as note,
    created
from answered join _store.proteins using (protein_id);
