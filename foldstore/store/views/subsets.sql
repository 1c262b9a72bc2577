create or replace view dropped as
select dataset, protein_id, name, reason, detail, partner_id
from _store.dropped join _store.proteins using (protein_id);
