#!/bin/bash
# Runs every linter, even after one has failed, and fails if any did.
set -uo pipefail
cd "$(dirname "$0")/.." || exit

# shellcheck source=test/tools.sh
source test/tools.sh

failed=()
copy=$(mktemp -d) || exit
trap 'rm -rf "$copy"' EXIT

check() {
	local name=$1

	shift
	echo "lint: $name"
	"$@" || failed+=("$name")
}

check_c_format() {
	find extension worker test -ignore_readdir_race \( -name '*.[ch]' -o -name '*.cpp' \) -exec clang-format --dry-run -Werror {} +
}

# Builds a copy, since objects that are up to date would hide their warnings.
check_warnings() {
	find Makefile extension worker -ignore_readdir_race \( -name Makefile -o -name '*.[ch]' -o -name '*.cpp' -o -name '*.sql' -o -name '*.awk' -o -name 'lww_sink*' \) \
		-exec cp --parents --target-directory="$copy" {} + &&
		make --silent -C "$copy" PG_CONFIG="$PG_CONFIG" --jobs="$(nproc)" COPT=-Werror
}

# The analyzer gives up on a function sooner than in a plain "make tidy", which takes four times as long.
# clang-tidy counts aloud the warnings that it hides in system headers.
check_tidy() {
	make --silent PG_CONFIG="$PG_CONFIG" TIDY_FLAGS='-Xclang -analyzer-config -Xclang max-nodes=40000' \
		--jobs="$(nproc)" --keep-going --output-sync tidy 2>&1 |
		sed '/ warnings\? generated\.$/d'
}

check_shell() {
	find .ci packaging test -ignore_readdir_race \( -name '*.sh' -o -path .ci/run \) -exec shellcheck --external-sources {} +
}

unset MAKEFLAGS
check clang-format check_c_format
check "compiler warnings" check_warnings
check layers test/layers.py "$copy"
check clang-tidy check_tidy
check "ruff check" "$RUFF" check --quiet
check "ruff format" "$RUFF" format --quiet --diff
check mypy env -C test /usr/bin/python3 -m mypy --no-error-summary
check shellcheck check_shell

if ((${#failed[@]} > 0)); then
	printf 'lint failed: %s\n' "${failed[@]}"
	exit 1
fi
echo "lint passed"
