create schema if not exists _store;
create schema _values;
create schema features;

CREATE TABLE _store.aliases (
    protein_id BIGINT NOT NULL,
    alias VARCHAR NOT NULL
);

CREATE TABLE _store.alignments (
    source VARCHAR NOT NULL,
    query_key BIGINT NOT NULL,
    target_key BIGINT NOT NULL,
    bits DOUBLE NOT NULL,
    identity DOUBLE NOT NULL,
    peak_identity DOUBLE NOT NULL,
    coverage DOUBLE NOT NULL
);

CREATE TABLE _store.attributes (
    dataset VARCHAR NOT NULL,
    protein_id BIGINT NOT NULL,
    name VARCHAR NOT NULL,
    value VARCHAR NOT NULL
);

CREATE TABLE _store.backbone (
    protein_id BIGINT NOT NULL,
    source VARCHAR NOT NULL,
    observed BOOLEAN NOT NULL,
    origin VARCHAR NOT NULL,
    method VARCHAR,
    chain VARCHAR NOT NULL,
    insertion VARCHAR NOT NULL,
    atoms BLOB NOT NULL,
    number BLOB NOT NULL,
    phi BLOB NOT NULL,
    psi BLOB NOT NULL,
    omega BLOB NOT NULL,
    plddt BLOB
);

CREATE TABLE _store.counters (
    name VARCHAR NOT NULL,
    value BIGINT NOT NULL,
    PRIMARY KEY (name)
);

CREATE TABLE _store.datasets (
    dataset VARCHAR NOT NULL,
    description VARCHAR NOT NULL,
    PRIMARY KEY (dataset)
);

CREATE TABLE _store.domains (
    source VARCHAR NOT NULL,
    name VARCHAR NOT NULL,
    code VARCHAR,
    region VARCHAR,
    scheme VARCHAR NOT NULL,
    class VARCHAR,
    fold VARCHAR,
    superfamily VARCHAR,
    family VARCHAR
);

CREATE TABLE _store.dropped (
    dataset VARCHAR NOT NULL,
    protein_id BIGINT NOT NULL,
    reason VARCHAR NOT NULL,
    detail VARCHAR NOT NULL,
    partner_id BIGINT
);

CREATE TABLE _store.hmm (
    protein_id BIGINT NOT NULL,
    source VARCHAR NOT NULL,
    observed BOOLEAN NOT NULL,
    origin VARCHAR NOT NULL,
    method VARCHAR,
    emissions BLOB NOT NULL
);

CREATE TABLE _store.imported_hits (
    dataset VARCHAR NOT NULL,
    source VARCHAR NOT NULL,
    protein_id BIGINT NOT NULL,
    target_id BIGINT NOT NULL,
    bits DOUBLE NOT NULL,
    identity DOUBLE NOT NULL,
    coverage DOUBLE NOT NULL,
    evalue DOUBLE NOT NULL
);

CREATE TABLE _store.kept_inputs (
    holder VARCHAR NOT NULL,
    name VARCHAR NOT NULL,
    parquet BLOB NOT NULL
);

CREATE TABLE _store.keys (
    protein_id BIGINT NOT NULL,
    key BIGINT NOT NULL
);

CREATE TABLE _store.labels (
    protein_id BIGINT NOT NULL,
    source VARCHAR NOT NULL,
    scheme VARCHAR NOT NULL,
    class VARCHAR,
    fold VARCHAR,
    superfamily VARCHAR,
    family VARCHAR
);

CREATE TABLE _store.memberships (
    dataset VARCHAR NOT NULL,
    protein_id BIGINT NOT NULL,
    split VARCHAR,
    position BIGINT NOT NULL,
    brought_by BIGINT NOT NULL
);

CREATE TABLE _store.model_rows (
    model VARCHAR NOT NULL,
    row BIGINT NOT NULL,
    protein_id BIGINT NOT NULL,
    label VARCHAR NOT NULL,
    "group" BIGINT NOT NULL
);

CREATE TABLE _store.models (
    model VARCHAR NOT NULL,
    created TIMESTAMP WITHOUT TIME ZONE NOT NULL,
    dataset VARCHAR NOT NULL,
    task VARCHAR NOT NULL,
    record VARCHAR NOT NULL,
    PRIMARY KEY (model)
);

CREATE TABLE _store.nodes (
    source VARCHAR NOT NULL,
    node VARCHAR NOT NULL,
    name VARCHAR NOT NULL
);

CREATE TABLE _store.pins (
    holder VARCHAR NOT NULL,
    kind VARCHAR NOT NULL,
    name VARCHAR NOT NULL
);

CREATE TABLE _store.predictions (
    dataset VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    protein_id BIGINT NOT NULL,
    basis VARCHAR NOT NULL,
    created TIMESTAMP WITHOUT TIME ZONE NOT NULL,
    answer VARCHAR NOT NULL
);

CREATE TABLE _store.proteins (
    protein_id BIGINT NOT NULL,
    name VARCHAR NOT NULL,
    sequence VARCHAR NOT NULL,
    length BIGINT NOT NULL
);

CREATE TABLE _store.pssm (
    protein_id BIGINT NOT NULL,
    source VARCHAR NOT NULL,
    observed BOOLEAN NOT NULL,
    origin VARCHAR NOT NULL,
    method VARCHAR,
    scores BLOB NOT NULL,
    percents BLOB NOT NULL
);

CREATE TABLE _store.rejects (
    dataset VARCHAR NOT NULL,
    file VARCHAR NOT NULL,
    record VARCHAR NOT NULL,
    reason VARCHAR NOT NULL
);

CREATE TABLE _store.rsa (
    protein_id BIGINT NOT NULL,
    source VARCHAR NOT NULL,
    observed BOOLEAN NOT NULL,
    origin VARCHAR NOT NULL,
    method VARCHAR,
    rsa BLOB NOT NULL
);

CREATE TABLE _store.run_answers (
    run_id BIGINT NOT NULL,
    repeat BIGINT NOT NULL,
    fold BIGINT NOT NULL,
    row BIGINT NOT NULL,
    predicted VARCHAR NOT NULL,
    probability DOUBLE,
    copy VARCHAR NOT NULL
);

CREATE TABLE _store.run_rows (
    run_id BIGINT NOT NULL,
    row BIGINT NOT NULL,
    dataset VARCHAR NOT NULL,
    protein_id BIGINT NOT NULL,
    split VARCHAR,
    label VARCHAR NOT NULL,
    "group" BIGINT NOT NULL,
    given_fold VARCHAR
);

CREATE TABLE _store.runs (
    run_id BIGINT NOT NULL,
    created TIMESTAMP WITHOUT TIME ZONE NOT NULL,
    dataset VARCHAR NOT NULL,
    task VARCHAR NOT NULL,
    record VARCHAR NOT NULL,
    PRIMARY KEY (run_id)
);

CREATE TABLE _store.searches (
    source VARCHAR NOT NULL,
    search BIGINT NOT NULL,
    key BIGINT NOT NULL,
    spared BOOLEAN NOT NULL
);

CREATE TABLE _store.sources (
    dataset VARCHAR NOT NULL,
    kind VARCHAR NOT NULL,
    source VARCHAR NOT NULL,
    standing BIGINT NOT NULL,
    PRIMARY KEY (dataset, kind)
);

CREATE TABLE _store.ss (
    protein_id BIGINT NOT NULL,
    source VARCHAR NOT NULL,
    observed BOOLEAN NOT NULL,
    origin VARCHAR NOT NULL,
    method VARCHAR,
    ss3 VARCHAR NOT NULL,
    ss8 VARCHAR,
    p_h BLOB,
    p_e BLOB,
    p_c BLOB
);

CREATE TABLE _store.torsions (
    protein_id BIGINT NOT NULL,
    source VARCHAR NOT NULL,
    observed BOOLEAN NOT NULL,
    origin VARCHAR NOT NULL,
    method VARCHAR,
    phi BLOB NOT NULL,
    psi BLOB NOT NULL
);

CREATE TABLE _store.variants (
    variant VARCHAR NOT NULL,
    name VARCHAR NOT NULL,
    parameters VARCHAR NOT NULL,
    sources VARCHAR NOT NULL,
    owns_name BOOLEAN NOT NULL,
    PRIMARY KEY (variant)
);

CREATE TABLE _store.versions (
    variant VARCHAR NOT NULL,
    version BIGINT NOT NULL,
    kind VARCHAR NOT NULL,
    fingerprint VARCHAR NOT NULL,
    definition VARCHAR NOT NULL,
    reads VARCHAR NOT NULL,
    "columns" VARCHAR NOT NULL,
    storage VARCHAR NOT NULL,
    layout VARCHAR NOT NULL,
    cause VARCHAR NOT NULL,
    created TIMESTAMP WITHOUT TIME ZONE NOT NULL,
    removed BOOLEAN NOT NULL,
    PRIMARY KEY (variant, version)
);
