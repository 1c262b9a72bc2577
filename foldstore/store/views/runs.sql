create or replace view runs as
select run_id, created, dataset,
    record ->> '$.origin.test_dataset' as test_dataset,
    record ->> '$.origin.target' as target,
    task,
    array_to_string(record ->> '$.features[*]', ',') as features,
    record ->> '$.settings.model' as model,
    record ->> '$.settings.cv' as cv,
    (record ->> '$.settings.seed')::bigint as seed,
    (record ->> '$.scores.n')::bigint as n,
    (record ->> '$.scores.accuracy')::double as accuracy,
    (record ->> '$.scores.balanced_accuracy')::double as balanced_accuracy,
    (record ->> '$.scores.mcc')::double as mcc,
    (record ->> '$.scores.roc_auc')::double as roc_auc,
    (record ->> '$.scores.pr_auc')::double as pr_auc,
    (record ->> '$.scores.rmse')::double as rmse,
    (record ->> '$.scores.r2')::double as r2,
    (record ->> '$.scores.spearman')::double as spearman,
    record ->> '$.versions' as versions,
    record ->> '$.origin.sources' as sources,
    record ->> '$.settings' as settings,
    record ->> '$.chosen' as chosen,
    record ->> '$.libraries' as libraries
from _store.runs;

create or replace view run_predictions as
select run_id, "repeat", fold, r.dataset, protein_id, name, "group" as homology_group,
    label, predicted, probability,
    if(task = 'regression', try_cast(label as double), null) as value,
    if(task = 'regression', try_cast(predicted as double), null) as predicted_value,
    nullif("copy", '') as near_copy
from _store.run_answers
join _store.run_rows r using (run_id, "row")
join _store.runs using (run_id)
join _store.proteins using (protein_id);
