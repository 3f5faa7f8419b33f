-- From Oracle the version is: epoch, the commit's SCN, the change's place in its transaction.
CALL new_debezium_sink('from_oracle');

-- A snapshot has only the SCN as of which it read.
SELECT lww.apply('from_oracle', envelope('r', '{"connector":"oracle","scn":"2000","commit_scn":null}', '{"id":1,"v":"snapshot"}'));
TABLE from_oracle;

-- A transaction that was open then made its changes at lower ones.
SELECT lww.apply('from_oracle', envelope('u', '{"connector":"oracle","scn":"1900","commit_scn":"2100","txSeq":2}', '{"id":1,"v":"second"}'));
SELECT lww.apply('from_oracle', envelope('d', '{"connector":"oracle","scn":"1900","commit_scn":"2100","txSeq":1}', '{"id":1}'));

-- Without txSeq a transaction's changes would all tie, and any of them might win.
SELECT try('from_oracle', envelope('u', '{"connector":"oracle","scn":"2150","commit_scn":"2200"}', '{"id":1,"v":"unordered"}'));

-- Flattened, in fields and in headers.
SELECT lww.apply('from_oracle', '{"id":2,"v":"fields","__deleted":"false","__op":"r","__scn":"2000"}');
SELECT lww.apply('from_oracle', '{"id":3,"v":"headers"}', headers => '{"__op":"c","__commit_scn":"10000000000","__txSeq":"7"}');
SELECT * FROM from_oracle ORDER BY id;
