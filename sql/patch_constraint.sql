-- A patch that the table refuses is parked whole, even if the next one in its batch would have hidden the fault.
CALL new_patch_sink('refused_patch', 'n int CHECK (n >= 0), note text');
SELECT * FROM lww.apply_batch('refused_patch', records(
	'{"id":1,"ver":1,"n":1}', '{"id":1,"ver":2,"n":-1,"note":"refused"}', '{"id":1,"ver":3,"n":3}',
	'{"id":2,"ver":1,"n":-1}', '{"id":2,"ver":2,"deleted":true}'));
TABLE refused_patch;
SELECT convert_from(value, 'UTF8') AS parked FROM lww.parked WHERE sink = 'refused_patch' ORDER BY id;
