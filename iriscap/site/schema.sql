-- Run once by the database's owner. {doors} and {stations} are the site's two group roles.

CREATE SCHEMA iriscap;
SET LOCAL search_path = iriscap;

-- A station locks this one row before it writes, so changes are numbered in the order of their commits.
CREATE TABLE head (one boolean PRIMARY KEY DEFAULT true CHECK (one), change bigint NOT NULL);
INSERT INTO head (change) VALUES (0);

CREATE TABLE rosters (version bigint PRIMARY KEY, body bytea NOT NULL, signature bytea NOT NULL);

CREATE TABLE records (
    id text PRIMARY KEY,
    change bigint NOT NULL UNIQUE,
    header bytea NOT NULL,
    signature bytea NOT NULL,
    body bytea
);
ALTER TABLE records ALTER body SET STORAGE EXTERNAL;  -- Ciphertext does not compress.

CREATE TABLE readers (role text PRIMARY KEY, last_contact timestamptz, change bigint NOT NULL DEFAULT 0);

CREATE TABLE audit (
    number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    role text NOT NULL DEFAULT session_user,
    received timestamptz NOT NULL DEFAULT now(),
    id text NOT NULL CHECK (length(id) <= 64),
    epoch integer NOT NULL,
    line bytea NOT NULL CHECK (length(line) <= 65536),
    name_tag text CHECK (length(name_tag) <= 64),
    name bytea CHECK (length(name) <= 1024),
    UNIQUE (role, id)
);
CREATE INDEX ON audit (name_tag);
CREATE INDEX ON audit (received);

CREATE FUNCTION check_in(seen bigint) RETURNS void LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog AS $$
    UPDATE iriscap.readers SET last_contact = now(), change = seen WHERE role = session_user
$$;

-- Stations make and drop roles only through these two, and so need no CREATEROLE of their own.
CREATE FUNCTION add_reader(station boolean, verifier text) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog AS $$
DECLARE
    new_role text := 'iriscap_' || replace(gen_random_uuid()::text, '-', '');
BEGIN
    EXECUTE format('CREATE ROLE %I LOGIN CONNECTION LIMIT 8 PASSWORD %L IN ROLE %I', new_role, verifier,
                   CASE WHEN station THEN {stations_name} ELSE {doors_name} END);
    INSERT INTO iriscap.readers (role) VALUES (new_role);
    RETURN new_role;
END $$;

CREATE FUNCTION drop_reader(old_role text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog AS $$
BEGIN
    DELETE FROM iriscap.readers WHERE role = old_role;
    IF FOUND THEN
        EXECUTE format('DROP ROLE IF EXISTS %I', old_role);
    END IF;
END $$;

CREATE ROLE {doors} NOLOGIN;
CREATE ROLE {stations} NOLOGIN IN ROLE {doors};
REVOKE TEMPORARY ON DATABASE {database} FROM PUBLIC;
REVOKE ALL ON ALL FUNCTIONS IN SCHEMA iriscap FROM PUBLIC;

GRANT CONNECT ON DATABASE {database} TO {doors};
GRANT USAGE ON SCHEMA iriscap TO {doors};
GRANT SELECT ON head, rosters, records TO {doors};
GRANT INSERT (id, epoch, line, name_tag, name) ON audit TO {doors};
GRANT EXECUTE ON FUNCTION check_in TO {doors};

GRANT UPDATE ON head TO {stations};
GRANT INSERT, UPDATE ON records TO {stations};
GRANT INSERT, DELETE ON rosters TO {stations};
GRANT SELECT ON readers TO {stations};
GRANT SELECT, DELETE, UPDATE (name_tag, name) ON audit TO {stations};
GRANT EXECUTE ON FUNCTION add_reader, drop_reader TO {stations};
