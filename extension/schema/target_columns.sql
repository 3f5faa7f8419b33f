-- The past of a target's columns, without which its rows would be misread.  A column has a row here
-- once a sink writes it.  A target that release 0.1 has made has none until something changes.

-- since 0.2
CREATE TABLE lww.target_column (
	target_id int,
	name text,
	is_shared boolean NOT NULL, -- one sink has written it while another left it out
	is_late boolean NOT NULL, -- rows were written before it was, so a row's version says nothing about it
	is_omitted boolean, -- do records usually leave it to its default?  Null until one has told
	PRIMARY KEY (target_id, name)
);
COMMENT ON TABLE lww.target_column IS 'internal: what the sinks of one table remember about its columns';
SELECT pg_extension_config_dump('lww.target_column', '');
