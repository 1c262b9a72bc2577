create or replace view secondary_structure as
select protein_id, source, observed, ss3, ss8 from _store.ss;

create or replace view residues as
select protein_id, source, i + 1 as position, aa,
    case when ss8 is distinct from '?' then ss3 end as ss3,
    _store.rounded_at(p_h, i, 6) as p_h,
    _store.rounded_at(p_e, i, 6) as p_e,
    _store.rounded_at(p_c, i, 6) as p_c,
    _store.rounded_at(rsa, i, 6) as rsa,
    _store.rounded_at(phi, i, 3) as phi,
    _store.rounded_at(psi, i, 3) as psi
from (
    select protein_id, source, p_h, p_e, p_c, rsa.rsa, phi, psi, unnest(range(length)) as i,
        unnest(string_split(sequence, '')) as aa,
        unnest(string_split(ss3, '')) as ss3,
        unnest(string_split(ss8, '')) as ss8
    from _store.ss
    full join _store.rsa using (protein_id, source)
    full join _store.torsions using (protein_id, source)
    join _store.proteins using (protein_id)
);

create or replace view backbone as
select protein_id, source, i + 1 as position, chain,
    _store.integer_at(number, i) || trim(insertion) as resid,
    _store.rounded_at(atoms, 12 * i + 3, 3) as ca_x,
    _store.rounded_at(atoms, 12 * i + 4, 3) as ca_y,
    _store.rounded_at(atoms, 12 * i + 5, 3) as ca_z,
    _store.rounded_at(phi, i, 3) as phi,
    _store.rounded_at(psi, i, 3) as psi,
    _store.rounded_at(omega, i, 3) as omega,
    _store.rounded_at(plddt, i, 3) as plddt
from (
    select * replace (
        unnest(string_split(chain, chr(9))) as chain,
        unnest(string_split(insertion, '')) as insertion
    ), unnest(range(length(insertion))) as i
    from _store.backbone
)
where ca_x is not null;

create or replace view pssm as
select protein_id, source, i + 1 as position, aa,
    _store.byte_at(scores, 20 * i + 0) as score_a,
    _store.byte_at(scores, 20 * i + 1) as score_c,
    _store.byte_at(scores, 20 * i + 2) as score_d,
    _store.byte_at(scores, 20 * i + 3) as score_e,
    _store.byte_at(scores, 20 * i + 4) as score_f,
    _store.byte_at(scores, 20 * i + 5) as score_g,
    _store.byte_at(scores, 20 * i + 6) as score_h,
    _store.byte_at(scores, 20 * i + 7) as score_i,
    _store.byte_at(scores, 20 * i + 8) as score_k,
    _store.byte_at(scores, 20 * i + 9) as score_l,
    _store.byte_at(scores, 20 * i + 10) as score_m,
    _store.byte_at(scores, 20 * i + 11) as score_n,
    _store.byte_at(scores, 20 * i + 12) as score_p,
    _store.byte_at(scores, 20 * i + 13) as score_q,
    _store.byte_at(scores, 20 * i + 14) as score_r,
    _store.byte_at(scores, 20 * i + 15) as score_s,
    _store.byte_at(scores, 20 * i + 16) as score_t,
    _store.byte_at(scores, 20 * i + 17) as score_v,
    _store.byte_at(scores, 20 * i + 18) as score_w,
    _store.byte_at(scores, 20 * i + 19) as score_y,
    _store.byte_at(percents, 20 * i + 0) as percent_a,
    _store.byte_at(percents, 20 * i + 1) as percent_c,
    _store.byte_at(percents, 20 * i + 2) as percent_d,
    _store.byte_at(percents, 20 * i + 3) as percent_e,
    _store.byte_at(percents, 20 * i + 4) as percent_f,
    _store.byte_at(percents, 20 * i + 5) as percent_g,
    _store.byte_at(percents, 20 * i + 6) as percent_h,
    _store.byte_at(percents, 20 * i + 7) as percent_i,
    _store.byte_at(percents, 20 * i + 8) as percent_k,
    _store.byte_at(percents, 20 * i + 9) as percent_l,
    _store.byte_at(percents, 20 * i + 10) as percent_m,
    _store.byte_at(percents, 20 * i + 11) as percent_n,
    _store.byte_at(percents, 20 * i + 12) as percent_p,
    _store.byte_at(percents, 20 * i + 13) as percent_q,
    _store.byte_at(percents, 20 * i + 14) as percent_r,
    _store.byte_at(percents, 20 * i + 15) as percent_s,
    _store.byte_at(percents, 20 * i + 16) as percent_t,
    _store.byte_at(percents, 20 * i + 17) as percent_v,
    _store.byte_at(percents, 20 * i + 18) as percent_w,
    _store.byte_at(percents, 20 * i + 19) as percent_y
from (
    select *, unnest(range(length)) as i, unnest(string_split(sequence, '')) as aa
    from _store.pssm join _store.proteins using (protein_id)
);

create or replace view hmm as
select protein_id, source, i + 1 as position, aa,
    _store.rounded_at(emissions, 20 * i + 0, 7) as p_a,
    _store.rounded_at(emissions, 20 * i + 1, 7) as p_c,
    _store.rounded_at(emissions, 20 * i + 2, 7) as p_d,
    _store.rounded_at(emissions, 20 * i + 3, 7) as p_e,
    _store.rounded_at(emissions, 20 * i + 4, 7) as p_f,
    _store.rounded_at(emissions, 20 * i + 5, 7) as p_g,
    _store.rounded_at(emissions, 20 * i + 6, 7) as p_h,
    _store.rounded_at(emissions, 20 * i + 7, 7) as p_i,
    _store.rounded_at(emissions, 20 * i + 8, 7) as p_k,
    _store.rounded_at(emissions, 20 * i + 9, 7) as p_l,
    _store.rounded_at(emissions, 20 * i + 10, 7) as p_m,
    _store.rounded_at(emissions, 20 * i + 11, 7) as p_n,
    _store.rounded_at(emissions, 20 * i + 12, 7) as p_p,
    _store.rounded_at(emissions, 20 * i + 13, 7) as p_q,
    _store.rounded_at(emissions, 20 * i + 14, 7) as p_r,
    _store.rounded_at(emissions, 20 * i + 15, 7) as p_s,
    _store.rounded_at(emissions, 20 * i + 16, 7) as p_t,
    _store.rounded_at(emissions, 20 * i + 17, 7) as p_v,
    _store.rounded_at(emissions, 20 * i + 18, 7) as p_w,
    _store.rounded_at(emissions, 20 * i + 19, 7) as p_y
from (
    select *, unnest(range(length)) as i, unnest(string_split(sequence, '')) as aa
    from _store.hmm join _store.proteins using (protein_id)
);

create or replace view tracks as
select protein_id, 'ss' as kind, source, observed, method from _store.ss
union all select protein_id, 'rsa' as kind, source, observed, method from _store.rsa
union all select protein_id, 'torsions' as kind, source, observed, method from _store.torsions
union all select protein_id, 'backbone' as kind, source, observed, method from _store.backbone
union all select protein_id, 'pssm' as kind, source, observed, method from _store.pssm
union all select protein_id, 'hmm' as kind, source, observed, method from _store.hmm;
