# Turns the definitions of a version into the statements that update the release before it.
#
# It reads paragraphs, so a definition has no blank line in it, and has a paragraph to itself
# along with its indexes and comments.  With "-v version=0.2":
#
#   a paragraph with the line "-- since 0.2"      is new, and is run as it is;
#   a function, a procedure or a view             is replaced, whether it is new, changed or not;
#   a column or argument with "-- since 0.2"      is added.  It must come after the older ones, on
#   at the end of its line                        one line, with a type of one word;
#   a comment on anything else                    is set again.

BEGIN {
	RS = ""
	FS = "\n"
	since = "-- since " version
}

function add(kind, object, item,    word) {
	sub(/^[ \t]+/, "", item)
	sub(/,? *--.*/, "", item)
	split(item, word, " ")
	if (kind == "TABLE")
		print "ALTER TABLE " object " ADD " item ";"
	else if (kind == "TYPE")
		print "ALTER TYPE " object " ADD ATTRIBUTE " item ";"
	else if (kind != "VIEW")
		print "SELECT lww.add_argument('" object "'::regproc, '" word[1] "'::text, '" word[2] "'::regtype);"
}

{
	is_whole = 0
	comments = text = ""
	for (i = 1; i <= NF; i++) {
		line = $i
		if (line ~ /^CREATE /) {
			split(line, head, /[ (]/)
			is_whole += sub(/^CREATE (FUNCTION|PROCEDURE|VIEW)/, "CREATE OR REPLACE " head[2], line)
		}
		if (line == since)
			is_whole = 1
		else if (index(line, since))
			add(head[2], head[3], line)
		if (line ~ /^COMMENT ON /)
			comments = comments line "\n"
		text = text line "\n"
	}
	if (is_whole || comments != "")
		print is_whole ? text : comments
}
