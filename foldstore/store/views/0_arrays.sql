-- Elements of the packed big-endian arrays, counted from 0. NaN reads as NULL.
create or replace macro _store.float_at(packed, i) as
    nullif(packed[4 * i + 1:4 * i + 4]::bit::float, 'nan');
create or replace macro _store.integer_at(packed, i) as packed[4 * i + 1:4 * i + 4]::bit::integer;
create or replace macro _store.byte_at(packed, i) as packed[i + 1:i + 1]::bit::tinyint::integer;

-- Rounded, so that 0.856 in a file does not come back as 0.856000006.
create or replace macro _store.rounded_at(packed, i, digits) as
    round(_store.float_at(packed, i)::double, digits);
