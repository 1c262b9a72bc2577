-- Elements of the packed big-endian arrays, counted from 0. NaN reads as NULL.
create or replace macro _store.float_at(packed, i) as
    nullif(packed[4 * i + 1:4 * i + 4]::bit::float, 'nan');
create or replace macro _store.integer_at(packed, i) as packed[4 * i + 1:4 * i + 4]::bit::integer;
create or replace macro _store.byte_at(packed, i) as packed[i + 1:i + 1]::bit::tinyint::integer;

-- Rounded, so that 0.856 in a file does not come back as 0.856000006.
create or replace macro _store.rounded_at(packed, i, digits) as
    round(_store.float_at(packed, i)::double, digits);

-- The same for views of thousands of columns, which bind these four times as fast.
create or replace macro _store.float_in(p, a, b) as
    case when p[a:b] <> '\x7F\xC0\x00\x00' then p[a:b]::bit::float end;
create or replace macro _store.double_in(p, a, b) as
    case when p[a:b] <> '\x7F\xF8\x00\x00\x00\x00\x00\x00' then p[a:b]::bit::double end;
