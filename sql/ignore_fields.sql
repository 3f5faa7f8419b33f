\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '
CREATE TABLE incurious (id int PRIMARY KEY, ver bigint);
SELECT lww.create_sink('incurious', 'incurious', version_columns => '{ver}', ignore_fields => '{e_mail, a.b}');

-- Such a field is not listed, in any spelling.
SELECT lww.apply('incurious', '{"id":1,"ver":1,"eMail":"x","a.b":1,"other":1}');
SELECT ignored_fields FROM lww.status WHERE sink = 'incurious';

-- It does not stop the sink, and gets no column.
SELECT lww.alter_sink('incurious', on_new_field => 'stop');
SELECT try('incurious', '{"id":1,"ver":2,"email":"x"}'), try('incurious', '{"id":1,"ver":3,"other":1}');
SELECT lww.alter_sink('incurious', on_new_field => 'add');
SELECT lww.apply('incurious', '{"id":1,"ver":4,"email":"x","other":1}');
SELECT to_jsonb(incurious) FROM incurious;
