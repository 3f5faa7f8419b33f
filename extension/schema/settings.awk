# Fills in what follows from the declaration of each setting.  Its arguments are catalog/setting_list.h,
# which has the names; sinks.sql, where lww.create_sink has the types and defaults; and the SQL to print.
#
# In that SQL it replaces these lines, each of which ends a list:
#
#   -- settings: columns                      a column for each setting
#   -- settings since 0.2: arguments          an argument for each one that is new in that version
#   -- settings since 0.2: results            the same, as the columns of a view on "s"
#
# The column of a new setting has its default, for the sinks that an earlier release has stored.

FNR == 1 { file++ }

file == 1 && /^SETTING\(/ {
	split($0, word, /[(,]/)
	is_setting[word[2]] = 1
}

file == 2 && /^(CREATE FUNCTION|\))/ { is_create_sink = /lww\.create_sink\(/ }

file == 2 && is_create_sink && $1 in is_setting {
	name[++count] = $1
	type[count] = $2
	since[count] = match($0, / -- since .*/) ? substr($0, RSTART) : ""
	sub(/,? *(--.*)?$/, "")
	clause[count] = since[count] == "" ? "" : substr($0, index($0, " DEFAULT "))
}

# Each line is held back until the next, which may need a comma at its end, before any comment.
function hold(line, needs_comma) {
	if (needs_comma && !sub(/ --/, ", --", held))
		held = held ","
	if (has_held)
		print held
	held = line
	has_held = 1
}

file == 3 && $1 == "--" && $2 ~ /^settings:?$/ && $NF ~ /^(columns|arguments|results)$/ {
	for (i = 1; i <= count; i++) {
		if ($NF == "columns")
			hold("\t" name[i] " " type[i] clause[i] since[i], 1)
		else if (since[i] ":" == " -- since " $4)
			hold("\t" ($NF == "results" ? "s." name[i] : name[i] " " type[i] " DEFAULT NULL") since[i], 1)
	}
	next
}

file == 3 { hold($0, 0) }

END { print held }
